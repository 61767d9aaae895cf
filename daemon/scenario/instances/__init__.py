"""Lists of instances, their division into training and test sets, and feature tables."""
