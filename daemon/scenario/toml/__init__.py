"""The TOML scenario format, a module for each table. Other formats are translated into it."""
