"""Paretune from Python. Installed as `paretune/__init__.py`, so it loads nothing until asked."""

__all__ = [
    "Result",
    "Study",
    "Trial",
    "TuningError",
    "import_runs",
    "open_session",
    "open_study",
    "resume",
    "study",
    "tune",
    "tune_models",
]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from paretune.tui.api.functions import tune
    from paretune.tui.api.imports import import_runs
    from paretune.tui.api.models import tune_models
    from paretune.tui.api.result import Result
    from paretune.tui.api.sessions import TuningError, open_session, resume
    from paretune.tui.api.studies import Study, open_study, study
    from paretune.tui.api.trials import Trial
else:
    _MODULES = {
        "Result": "result",
        "Study": "studies",
        "Trial": "trials",
        "TuningError": "sessions",
        "import_runs": "imports",
        "open_session": "sessions",
        "open_study": "studies",
        "resume": "sessions",
        "study": "studies",
        "tune": "functions",
        "tune_models": "models",
    }

    def __getattr__(name):
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from importlib import import_module

        return getattr(import_module(f"paretune.tui.api.{_MODULES[name]}"), name)

    def __dir__():
        return __all__
