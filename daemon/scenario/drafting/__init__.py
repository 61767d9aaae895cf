"""A space drafted from what a program says of its options, and from trying them."""
