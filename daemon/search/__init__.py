"""Strategies, which ask an evaluator for runs and know nothing of processes or SQL."""
