"""Messages, framing and the Python client. Imports nothing else of Paretune."""
