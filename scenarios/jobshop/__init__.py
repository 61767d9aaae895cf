"""Job shops for CP-SAT."""

import paretune.scenarios.solvers.cpsat  # noqa: F401  # which says how to install what is missing
