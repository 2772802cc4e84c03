"""Names for what `reasoner.sensitivity` finds in a Problem. All of it is about the tight bounds."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import TypeVar

from kb.deadline import OutOfRoom, OutOfTime
from kb.grounding.grounded import Grounded
from kb.language.printer import show, show_statement
from kb.language.syntax import Clause, Formula, Query, is_op, variables
from reasoner.inquiry import Inquiry, as_answer
from reasoner.inquiry.jeffrey import sightings_of
from reasoner.outcome import Outcome, out_of_room, out_of_time
from reasoner.results.answer import Answer, Citation
from reasoner.results.rankings import CutSet, CutSets, Event, Importance, Narrowing, Ranking, Weight
from reasoner.sensitivity import derivatives
from reasoner.sensitivity.cut_sets import cut_sets as find_cut_sets
from reasoner.sensitivity.importance import importance as measure
from reasoner.sensitivity.slopes import Slope, slopes

Found = TypeVar("Found")
Ranked = TypeVar("Ranked", bound=Ranking)
MODE = "bounds"


def narrow(inquiry: Inquiry, formula: Formula) -> Narrowing:
    def fill(found: Narrowing, grounded: Grounded) -> None:
        ranked, found.left = _ready(slopes(grounded.problem, inquiry.outcome(grounded, MODE), inquiry.workspace))
        distinct: dict[Hashable, Slope] = {}
        for slope in ranked:
            distinct.setdefault(_interval(grounded, slope), slope)
        found.ranked = [_weight(inquiry, grounded, found.answer.query, slope) for slope in distinct.values()]

    return _ranking(Narrowing, inquiry, formula, fill)


def importance(inquiry: Inquiry, formula: Formula) -> Importance:
    def fill(found: Importance, grounded: Grounded) -> None:
        ranked, found.left = _ready(measure(grounded.problem, inquiry.outcome(grounded, MODE), inquiry.workspace))
        for each in ranked:
            if_true, if_false = (as_answer(found.answer.query, MODE, outcome) for outcome in each[1:3])
            found.ranked.append(Event(_name(grounded, each.event), if_true, if_false, *each[3:]))

    return _ranking(Importance, inquiry, formula, fill)


def cut_sets(inquiry: Inquiry, formula: Formula, limit: int) -> CutSets:
    def fill(found: CutSets, grounded: Grounded) -> None:
        found.count, sets, found.left = _ready(find_cut_sets(grounded.problem, limit, inquiry.workspace))
        for events, outcome in sets:
            names = tuple(sorted(_name(grounded, event) for event in events))
            text = ", ".join(f"({name})" if " <- " in name and len(names) > 1 else name for name in names)
            found.sets.append(CutSet(names, as_answer(text or "true", MODE, outcome)))

    return _ranking(CutSets, inquiry, formula, fill)


class _NoRanking(Exception):
    """With the reason."""


def _ready(found: Found | Outcome) -> Found:
    if isinstance(found, Outcome):
        raise _NoRanking(found.note or f"the answer is {found.status}")
    return found


def _ranking(
    kind: type[Ranked], inquiry: Inquiry, formula: Formula, fill: Callable[[Ranked, Grounded], None]
) -> Ranked:
    found = kind(next(inquiry.answers(Clause(Query(formula), None), [MODE]))[0])
    try:
        if inquiry.is_crisp(formula) or is_op(formula, "entails"):
            raise _NoRanking("this query is simply true or false")
        if found.answer.lower is None or (kind is not CutSets and not found.answer.settled):
            raise _NoRanking(f"the answer is {found.answer.status}")
        with inquiry.timed():
            if sightings_of(grounded := inquiry.ground(formula)):
                raise _NoRanking("this cannot honour an uncertain observation; assert one of its cases")
            fill(found, grounded)
    except _NoRanking as reason:
        found.message = f"there is no ranking: {reason}"
    except OutOfTime:
        found.message = "there is no ranking: time ran out"
    except OutOfRoom:
        found.message = "there is no ranking: this is too large to hold in memory"
    return found


def _interval(grounded: Grounded, slope: Slope) -> Hashable:
    """The two heads of a choice that must pick one of them have one interval between them."""
    if isinstance(slope.weight, int):
        return slope.weight
    upper = grounded.problem.mechanisms[slope.weight[0]].choices[slope.weight[1]].upper
    return slope.weight[:2] if not upper[-1] and sum(map(bool, upper)) == 2 else slope.weight


def _weight(inquiry: Inquiry, grounded: Grounded, query: str, slope: Slope) -> Weight:
    solve, rates = partial(_at_midpoint, inquiry, query, slope), list(slope[1:5])
    if isinstance(slope.weight, int):
        return Weight(
            Citation.of_instance(*grounded.instances[slope.weight]), None, rates[0], rates[1], rates[2], rates[3], solve
        )
    mechanism, number, column = slope.weight
    rule, atom = grounded.choices[mechanism][number], list(grounded.tables[mechanism].heads)[column]
    choice = grounded.problem.mechanisms[mechanism].choices[number]
    own = [
        inquiry.base.widening.applied(*ends)
        for head, *ends in zip(rule.heads, rule.odds.lower, rule.odds.upper, strict=True)
        if head == atom
    ]
    for end, reached in enumerate((choice.lower[column], choice.upper[column])):
        if sum(ends[end] for ends in own) != reached:  # the other heads keep it from this end, which then has no say
            rates[end] = rates[2 + end] = 0.0
    citation = Citation.of(rule.clause)
    if variables(rule.clause.statement):
        citation = citation._replace(text=show_statement(rule.statement), reading="")
    return Weight(
        citation,
        _head(grounded, slope.weight) if len(rule.heads) > 1 else None,
        rates[0],
        rates[1],
        rates[2],
        rates[3],
        solve,
    )


def _at_midpoint(inquiry: Inquiry, query: str, slope: Slope) -> Answer:
    try:
        with inquiry.timed():
            return as_answer(query, MODE, slope.midpoint())
    except OutOfTime:
        return as_answer(query, MODE, out_of_time())
    except OutOfRoom:
        return as_answer(query, MODE, out_of_room())


def _head(grounded: Grounded, event: tuple[int, int, int]) -> str:
    return show(grounded.heads[grounded.problem.mechanisms[event[0]].heads[event[2]]])


def _name(grounded: Grounded, event: derivatives.Event) -> str:
    """A choice goes by its head, if that holds just when it is picked."""
    if isinstance(event, int):
        return show(grounded.names[event])
    mechanism = grounded.problem.mechanisms[event[0]]
    node = mechanism.heads[event[2]]
    if len(mechanism.choices) == 1 and not mechanism.parents and grounded.literals.get(grounded.heads[node]) == node:
        return _head(grounded, event)
    return f"{_head(grounded, event)} <- {show(grounded.choices[event[0]][event[1]].statement.body)}"
