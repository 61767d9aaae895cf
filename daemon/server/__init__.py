"""The daemon as a process: its start, its socket, and a handler for each request."""
