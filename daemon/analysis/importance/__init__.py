"""What a session's runs say about its parameters. All but `table` is for compute workers."""
