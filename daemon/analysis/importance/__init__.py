"""What a session's runs say about its parameters."""
