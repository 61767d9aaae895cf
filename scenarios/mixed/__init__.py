"""Several families of mixed-integer programs, which want different configurations."""
