"""Bundled scenarios and solver targets. They use only what a user can."""
