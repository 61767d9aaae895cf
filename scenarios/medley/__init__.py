"""Families of models for CP-SAT, of which some gain from its LP and others suffer."""

import paretune.scenarios.solvers.cpsat  # noqa: F401  # which says how to install what is missing
