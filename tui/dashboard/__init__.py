"""The terminal dashboard. It knows the daemon only through the socket."""
