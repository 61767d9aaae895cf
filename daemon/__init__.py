"""The daemon: searches, runs targets and stores results."""
