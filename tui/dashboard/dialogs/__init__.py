"""Dialogs, each of which ends in one request to the daemon."""
