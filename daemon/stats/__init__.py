"""Statistics on arrays: objectives, Pareto dominance and confidence intervals."""
