"""Scenario files: reading every format into one `spec.Scenario`, and writing TOML ones."""
