"""The command line: `main` finds a command in the module of its group."""
