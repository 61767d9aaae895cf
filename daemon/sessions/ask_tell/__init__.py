"""Ask and tell: a backend whose runs the caller makes."""
