"""Each `tune(solves, budget, seed)` gives its answer: the best configuration, or a front."""
