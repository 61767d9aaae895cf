"""Turning runs into results: validation, testing and intervals."""
