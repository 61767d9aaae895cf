"""The work of each kind of session."""
