"""Scenarios: what to run, on what, and how a run is read. There is a reader per file format."""
