"""Features of DIMACS CNF files."""

import numpy as np

from paretune.scenarios.solvers.files import opened
from paretune.scenarios.solvers.summaries import Features, share, spread_of

_CHUNK = 2**22  # characters


def features(instance: str) -> Features:
    numbers = _numbers(instance)
    ends = numbers == 0
    literals, clauses = numbers[~ends], np.cumsum(ends)[~ends]
    if not len(literals):
        raise ValueError(f"{instance} holds no clauses")
    _, variables = np.unique(np.abs(literals), return_inverse=True)
    lengths, degrees = np.bincount(clauses), np.bincount(variables)
    positives = np.bincount(clauses, literals > 0)[lengths > 0]
    lengths = lengths[lengths > 0]
    polarity = np.abs(2 * np.bincount(variables, literals > 0) / degrees - 1)
    return {
        "log_variables": float(np.log(len(degrees))),
        "log_clauses": float(np.log(len(lengths))),
        "log_clauses_per_variable": float(np.log(len(lengths) / len(degrees))),
        "unit_clauses": share(lengths == 1),
        "binary_clauses": share(lengths == 2),
        "ternary_clauses": share(lengths == 3),
        "horn_clauses": share(positives <= 1),
        "positive_clauses": share(positives == lengths),
        "negative_clauses": share(positives == 0),
        "positive_literals": share(literals > 0),
        "pure_variables": share(polarity == 1),
        **spread_of("clause_length", lengths),
        **spread_of("variable_degree", degrees),
        **spread_of("clause_polarity", np.abs(2 * positives / lengths - 1)),
        **spread_of("variable_polarity", polarity),
    }


def _numbers(instance: str) -> np.ndarray:
    """Literals, with a zero after each clause. SATLIB's files end with a line `%`."""
    parts = [np.zeros(0, dtype=np.int64)]
    with opened(instance) as text:
        while lines := text.readlines(_CHUNK):
            words = "".join(line for line in lines if line.lstrip()[:1] not in "cp%").split()
            try:
                parts.append(np.array(words, dtype=np.int64))
            except (ValueError, OverflowError) as error:
                raise ValueError(f"{instance} is no DIMACS CNF file: {error}") from None
    return np.concatenate(parts)
