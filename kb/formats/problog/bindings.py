"""Which calls leave a variable of a head without a value.

Prolog then runs a test or a negation of that variable on no value at all, while we wait for one. The answers differ.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from kb.errors import InputError
from kb.formats.problog.terms import Compound
from kb.graphs import reachable
from kb.language.printer import show
from kb.language.syntax import Atom, Clause, Predicate, Remark, Var, variables

Mode = tuple[Predicate, tuple[bool, ...]]  # with the arguments that have values


class Call(NamedTuple):
    atom: Atom
    unbound: frozenset[Var]  # by the goals before it


class Flow(NamedTuple):
    """How values pass through one clause. Queries and evidence have no heads."""

    heads: Sequence[Atom]
    calls: Sequence[Call]
    early: Sequence[tuple[Compound, Var]]  # tests and negations that count on the caller for a value


def too_early(test: Compound, variable: Var) -> InputError:
    message = f"`{test.name}` is not supported on {show(variable)}, which may have no value yet"
    return InputError(message, test.place, "put it after the goal that gives the value")


def check_order(flows: Sequence[Flow]) -> Iterator[Clause]:
    """Refuses a test that the queries or the evidence reach too early. Yields warnings."""
    if not any(flow.early for flow in flows):
        return
    by_head: dict[Predicate, list[tuple[Atom, Flow]]] = defaultdict(list)
    for flow in flows:
        for head in flow.heads:
            by_head[head.predicate].append((head, flow))

    def entered(mode: Mode) -> Iterator[tuple[Flow, list[Var]]]:
        for head, flow in by_head[mode[0]]:
            yield flow, variables(*[arg for arg, known in zip(head.args, mode[1], strict=True) if known])

    asked = _calls((flow, []) for flow in flows if not flow.heads)
    for mode in reachable(asked, lambda mode: _calls(entered(mode))):
        for test, variable in (each for flow, given in entered(mode) for each in flow.early if each[1] not in given):
            if test.name != "\\==":
                raise too_early(test, variable)
            # Programs that work have this one by mistake, or as a mere shortcut.
            message = f"`\\==` waits for {show(variable)} to get a value; in ProbLog it holds if there is none yet"
            yield Clause(Remark(message), test.place)


def _calls(entered: Iterable[tuple[Flow, list[Var]]]) -> Iterator[Mode]:
    for flow, given in entered:
        for atom, unbound in flow.calls:
            yield atom.predicate, tuple([arg not in unbound or arg in given for arg in atom.args])
