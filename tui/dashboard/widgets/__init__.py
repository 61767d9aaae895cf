"""General widgets, which know nothing of sessions."""
