"""Performance maps as data, and their predictions. Each gives an instance its CSSP."""
