"""The tabs of a session."""
