"""The model and the choice of moves. Only the worker process loads the parts that need scipy."""
