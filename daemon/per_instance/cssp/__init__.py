"""The configuration space search problem and its solvers. Pyomo loads only in a child process."""
