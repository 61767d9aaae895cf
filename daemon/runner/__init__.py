"""Launches targets, measures and limits them, and shares the cores among sessions."""
