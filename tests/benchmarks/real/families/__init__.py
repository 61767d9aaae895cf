"""Instances by name: `cover-60` is a generated family with a size, and `bell5` is of MIPLIB 3."""

import zlib

from numpy.random import RandomState

from tests.benchmarks.real.families import constraints, formulas, programs

_SUFFIXES = {programs: ".lp", formulas: ".cnf", constraints: ".pb"}
_FAMILIES = {each.__name__: (each, module) for module in _SUFFIXES for each in module.FAMILIES}


def instance_file(source, number, miplib, folder):
    if "-" not in source:
        return miplib / f"{source}.gz"
    family, size = source.split("-")
    generate, module = _FAMILIES[family]
    path = folder / f"{source}-{number}{_SUFFIXES[module]}"
    if not path.exists():
        made = generate(RandomState(zlib.crc32(path.name.encode())), int(size))
        if module is constraints:
            made.export_to_file(str(path))
        else:
            path.write_text("".join(formulas.as_dimacs(made) if module is formulas else made))
    return path
