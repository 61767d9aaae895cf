"""The user's target: how it is called, and how its output becomes a result."""
