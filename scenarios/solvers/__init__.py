"""Targets and spaces for HiGHS, SCIP, CPLEX and clasp, on any instance file."""
