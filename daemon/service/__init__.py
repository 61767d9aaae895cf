"""Sessions and the socket that serves them."""
