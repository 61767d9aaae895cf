"""Messages as lines of text and as charts, with no widget in sight."""
