"""What requests do beyond managing sessions, a module for each command."""
