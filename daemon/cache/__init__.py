"""The run cache: what identifies a run, and when a stored one may be reused."""
