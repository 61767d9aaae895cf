"""HiGHS's options, and its options file."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from highspy import Highs, HighsStatus

from paretune.scenarios.solvers.files import read_assignments, traits, written
from paretune.scenarios.solvers.highs.model import has_integers, read_model, silent
from paretune.scenarios.solvers.interface import Config, Option, Value, as_text, changed

# Each of these parameters is a bit of the option `presolve_rule_off`.
_PRESOLVE_RULES = {
    "presolve_dominated_columns": 5,
    "presolve_free_column_substitution": 8,
    "presolve_doubleton_equations": 9,
    "presolve_dependent_equations": 10,
    "presolve_aggregator": 12,
    "presolve_parallel_rows_and_columns": 13,
    "presolve_sparsify": 14,
    "presolve_probing": 15,
    "presolve_enumeration": 16,
    "presolve_dual_fixing": 17,
}
# HiGHS lists no advanced options, but answers when asked for one.
_ADVANCED = (
    "presolve_reduction_limit",
    "presolve_substitution_maxfillin",
    "simplex_price_strategy",
)
_LISTED = re.compile(r"^# \[type: .*?(?:range: .([^,]+), ([^]}]+).*)?\n(\w+) = ", re.MULTILINE)


def options(instances: Sequence[str]) -> Iterator[Option]:
    """Those for linear programs are idle on mixed-integer ones, and the other way round."""
    kinds = traits(lambda instance: has_integers(read_model(silent(), instance)), instances)
    idle = () if len(kinds) != 1 else ("solver", "simplex_") if True in kinds else ("mip_",)
    highs = silent()
    with written(".txt", []) as path:
        highs.writeOptions(path)
        listed = _LISTED.findall(Path(path).read_text("utf-8"))
    for low, high, name in [*listed, *(("", "", name) for name in _ADVANCED)]:
        if (default := _default(highs, name)) is not None:
            least, most = (None, None) if low in ("", "false") else (float(low), float(high))
            yield Option(name, default, least, most, idle=name.startswith(idle))
    yield from (Option(rule, "on") for rule in _PRESOLVE_RULES)


def settings(config: Config) -> Config:
    own = {name: value for name, value in config.items() if name not in _PRESOLVE_RULES}
    rules_off = sum(1 << bit for rule, bit in _PRESOLVE_RULES.items() if config.get(rule) == "off")
    own["presolve_rule_off"] = rules_off | int(own.get("presolve_rule_off", 0))
    if "cutoff" in own:
        own["time_limit"] = own.pop("cutoff")
    return changed({"threads": 1, **own}, partial(_default, silent()))


def write(settings: Config) -> str:
    """For `highs --options_file FILE` and `Highs.readOptions`."""
    return "".join(f"{name} = {as_text(value)}\n" for name, value in settings.items())


def read(path: str) -> Config:
    config = read_assignments(path, partial(_default, silent()))
    rules_off = int(config.pop("presolve_rule_off", 0))
    for rule, bit in _PRESOLVE_RULES.items():
        if rules_off & 1 << bit:
            config[rule], rules_off = "off", rules_off ^ 1 << bit
    return {**config, "presolve_rule_off": rules_off} if rules_off else config


def _default(highs: Highs, name: str) -> Value | None:
    status, value = highs.getOptionValue(name)
    return value if status == HighsStatus.kOk else None
