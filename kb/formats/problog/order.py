"""What becomes of a variable that has no value yet at a test or a negation, or that never gets one."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from kb.errors import InputError
from kb.formats.problog.bindings import Bindings, End, Flow
from kb.formats.problog.terms import Compound
from kb.language.printer import show
from kb.language.syntax import Clause, Remark, Var


class Repairs(NamedTuple):
    """What the translation must do to give ProbLog's answers."""

    idle: Collection[Compound]  # tests that always hold where Prolog reaches them
    orphans: Mapping[End, Collection[Var]]


NO_REPAIRS = Repairs(set(), {})


def too_early(test: Compound, variable: Var) -> InputError:
    message = f"`{test.name}` is not supported on {show(variable)}, which may have no value yet"
    return InputError(message, test.place, "put it after the goal that gives the value")


def check_order(flows: Sequence[Flow]) -> tuple[Repairs, list[Clause]]:
    """Refuses what the queries or the evidence reach too early. The clauses are warnings."""
    bindings = Bindings(flows)
    bindings.follow_requests()
    for test, variable in bindings.early.items():
        if test.name != "\\==":  # programs that work have this one as a mere shortcut
            raise too_early(test, variable)
    for end, orphans in bindings.orphans.items():
        if end.choice:
            name = min(map(show, orphans))
            raise InputError(f"a probabilistic rule is not supported if {name} may get no value", end.place.find(name))
    idle = bindings.early.keys() - bindings.timely
    bindings.follow_ground_calls()  # which a query from elsewhere may make
    warnings = [_warning(test, variable, test in idle) for test, variable in bindings.early.items()]
    return Repairs(idle, dict(bindings.orphans)), warnings


def _warning(test: Compound, variable: Var, idle: bool) -> Clause:
    if idle:
        message = f"`{test.name}` is read as `true`, as in ProbLog, since {show(variable)} has no value yet"
    else:
        message = f"`{test.name}` waits for {show(variable)} to get a value; ProbLog does not, and may answer otherwise"
    return Clause(Remark(message), test.place)
