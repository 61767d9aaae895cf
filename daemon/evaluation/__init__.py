"""The evaluator of real sessions: from a request for a run to its stored outcome."""
