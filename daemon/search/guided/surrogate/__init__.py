"""Gaussian processes that predict costs. Only the compute worker loads what needs scipy."""
