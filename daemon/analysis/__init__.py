"""Turning runs into results and decisions: validation, intervals, importance, reports."""
