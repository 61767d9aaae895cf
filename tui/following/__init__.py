"""Following a session and showing its progress, for the command line and for Python."""
