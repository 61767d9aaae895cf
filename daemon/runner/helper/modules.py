"""Importing a target's module, and what must be known of the modules that are then loaded."""

from __future__ import annotations

import importlib
import os
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from importlib.machinery import SourceFileLoader
from importlib.util import module_from_spec, spec_from_loader
from types import ModuleType
from typing import Any


def import_source(source: str, folder: str) -> ModuleType:
    sys.argv = [source]
    if "/" not in source and not source.endswith(".py"):
        sys.path.insert(0, folder)
        return importlib.import_module(source)
    path = os.path.join(folder, source)
    sys.path.insert(0, os.path.dirname(path))
    name = os.path.splitext(os.path.basename(path))[0]
    if name in sys.modules:
        name += "_target"
    loader = SourceFileLoader(name, path)
    spec = spec_from_loader(name, loader)
    assert spec
    module = sys.modules[name] = module_from_spec(spec)
    # From source: cached bytecode misses an edit made within a second that keeps the size.
    exec(loader.source_to_code(loader.get_data(path), path), vars(module))
    return module


def reseeder(module: ModuleType) -> Callable[[], None]:
    """Python reseeds `random` in a fork. This does so for numpy's generators that got no seed."""
    numpy_random = sys.modules.get("numpy.random")
    if numpy_random is None:
        return lambda: None

    def unseeded(bits: Any) -> bool:
        entropy = getattr(bits._seed_seq, "entropy", None)
        return isinstance(entropy, int) and entropy >= 2**96

    shared = unseeded(numpy_random.mtrand._rand._bit_generator)
    own = [
        value.bit_generator
        for value in vars(module).values()
        if type(value) is numpy_random.Generator and unseeded(value.bit_generator)
    ]

    def reseed() -> None:
        if shared:
            numpy_random.seed(list(os.urandom(16)))
        for bits in own:
            bits.state = type(bits)().state

    return reseed


def module_files(names: Iterable[str]) -> list[str]:
    files = []
    for name in names:
        with suppress(AttributeError, KeyError, TypeError):
            # Not getattr, which would wake a module that loads itself lazily.
            facts = object.__getattribute__(sys.modules[name], "__dict__")
            files.append(
                os.path.abspath(getattr(facts["__loader__"], "archive", facts["__file__"]))
            )
    return files
