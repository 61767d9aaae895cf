"""Sessions: their states, their kinds, and starting, pausing and resuming their work."""
