"""A finished session's results in a known solver's terms: its arguments and its parameter file."""

import os
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile

import anyio

from paretune.daemon.inputs import InputError
from paretune.daemon.sessions.record import SessionRecord
from paretune.daemon.sessions.services import Services
from paretune.daemon.store.sessions import SessionSpec
from paretune.protocol.sessions import Recommended, Session

_WRITTEN = "parameter file"  # the part with its last content, which alone may be replaced unasked


def require_writable(spec: SessionSpec) -> None:
    if not spec.output:
        return
    path = Path(spec.output.file)
    if not (spec.scenario.solver and path.is_absolute()):
        raise InputError("a parameter file needs a known solver and an absolute path", path)
    try:
        if not path.exists():
            TemporaryFile(dir=path.resolve().parent).close()
        elif not path.is_file():
            raise InputError("not a regular file", path)
        elif any(
            map(path.samefile, filter(os.path.exists, (i.name for i in spec.scenario.instances)))
        ):
            raise InputError("is one of the models; choose another file with -o", path)
        elif not spec.output.overwrite:
            raise InputError("exists; choose another file with -o, or pass --force", path)
        else:
            path.open("ab").close()
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror}", path) from None


async def write_parameter_file(services: Services, record: SessionRecord) -> None:
    """A failure is only reported, as the session keeps its result."""
    view = record.view
    spec = await services.sessions.spec(view.session)
    if not spec.output:
        return
    path, written = Path(spec.output.file), await services.sessions.part(view.session, _WRITTEN)
    view.output_failed = True
    if not (found := view.recommended):
        view.output = f"{path} is not written, as there is nothing to recommend."
        return
    try:
        content = await anyio.to_thread.run_sync(_content, spec, found, abandon_on_cancel=True)
        is_ours = path.is_file() and path.read_bytes() == written
        with path.open(
            "wb" if is_ours or (spec.output.overwrite and written is None) else "xb"
        ) as file:
            file.write(content)
    except (OSError, InputError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        command = f"paretune pick {view.session} --format options"
        view.output = f"{path} is not written ({cause}). `{command}` prints it."
    else:
        services.sessions.save_part(view.session, _WRITTEN, content)
        is_fixed = any(each.fixed for each in spec.scenario.space.parameters)
        view.output, view.output_failed = f"Wrote {path}{_merit(found, is_fixed)}.", False
    record.save_view()


async def use_solvers_arguments(services: Services, view: Session) -> None:
    """A space may have names that the solver does not. If it cannot be asked, they stay."""
    spec = await services.sessions.spec(view.session)
    if spec.scenario.solver and view.default:
        points = [view.default, *view.front, *view.alternatives]
        export = partial(spec.solvers.export, spec.scenario.solver)
        with suppress(InputError):
            configs = [point.config for point in points]
            found = await anyio.to_thread.run_sync(export, configs, abandon_on_cancel=True)
            for point, own in zip(points, found, strict=True):
                point.arguments = own.arguments


def _content(spec: SessionSpec, found: Recommended) -> bytes:
    assert spec.scenario.solver
    return spec.solvers.needed(spec.scenario.solver, found.config).encode()


def _merit(found: Recommended, is_fixed: bool) -> str:
    if not (count := len(found.changes)):
        return (
            f", which changes nothing{' but what is fixed' * is_fixed}: the default is recommended"
        )
    merit = "it beats the default" if found.beats_default else "its gain is not proven"
    return f" with {count} change{'s' * (count > 1)}; {merit}"
