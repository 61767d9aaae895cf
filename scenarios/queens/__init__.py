"""N-queens completion: memory against CPU time."""
