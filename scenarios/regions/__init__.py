"""Combinatorial auctions: solution gap against CPU time."""
