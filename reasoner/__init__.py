"""Exact, tight probability bounds from facts, rules and weighted conditionals. Start at `api`."""

from importlib import import_module

TYPE_CHECKING = False
if TYPE_CHECKING:
    from kb.deadline import Cancelled
    from kb.errors import InputError
    from reasoner.api import InputWarning, Reasoner
    from reasoner.results.answer import Answer, Answers, Citation

__all__ = ["Answer", "Answers", "Cancelled", "Citation", "InputError", "InputWarning", "Reasoner"]
_HOMES = {"Cancelled": "kb.deadline", "InputError": "kb.errors"}
_HOMES |= dict.fromkeys(["Answer", "Answers", "Citation"], "reasoner.results.answer")


def __getattr__(name: str) -> object:
    """Loaded on first use, so that the command can take charge of Ctrl-C before anything else."""
    if name not in __all__:
        raise AttributeError(f"module 'reasoner' has no attribute {name!r}")
    return getattr(import_module(_HOMES.get(name, "reasoner.api")), name)


def __dir__() -> list[str]:
    return [*globals(), *__all__]
