"""Messages as lines of text for people. Styles are ANSI codes; users' text is made inert."""
