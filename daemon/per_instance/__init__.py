"""Per-instance configuration: a performance map, and the search for its best configuration."""
