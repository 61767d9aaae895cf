"""Choosing challengers from the surrogate. Only the compute worker loads this."""
