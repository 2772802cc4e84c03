"""Grounding a whole knowledge base, one part at a time."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence

from kb.analysis.sorts import Strangers
from kb.analysis.templates import Template
from kb.grounding.relevance import Grounded, Grounder, Part
from kb.grounding.snapshot import Snapshot
from kb.language.syntax import TRUE, Clause, atoms, free_variables
from kb.store.base import KnowledgeBase

NEWCOMER = "something"


def every_part(base: KnowledgeBase, queries: Sequence[Clause]) -> Iterator[tuple[Grounded, bool]]:
    """One of each kind of part, and whether it exists only because an empty sort was given a constant."""
    with base.snapshot() as state:
        real = state.sorts.new_in(tuple(query.statement.formula for query in queries))
        imagined = _newcomers(state, real)
    for strangers in dict.fromkeys([real, real | imagined]):
        seen: set[Part] = set()
        for template in base.program.constraints:
            with base.snapshot() as state:
                parts = list(_new_parts(state, state.grounder(strangers), template, seen, strangers))
            for part in parts:
                with base.snapshot() as state:
                    grounded = state.grounder(strangers).ground(TRUE, [part])
                yield grounded, strangers != real
    yield from ((grounded, False) for grounded in _choices(base))


def _choices(base: KnowledgeBase) -> Iterator[Grounded]:
    """The parts that have evidence on what rests on a choice."""
    seen: set[Part] = set()
    for atom in filter(base.program.kinds.is_chancy, atoms(tuple(base.observations.indirect))):
        with base.snapshot() as state:
            grounder = state.grounder()
            parts = [] if free_variables(atom) else [part for part in grounder.parts(atom) if part not in seen]
            found = [grounder.ground(TRUE, [part]) for part in parts]
        seen.update(parts)
        yield from found


def _newcomers(state: Snapshot, real: Strangers) -> Strangers:
    templates = (each for template in state.program.constraints for each in (template, *template.members))
    positions = {position for each in templates for ranged, _ in each.selectors for position in ranged.values()}
    empty = {state.sorts.sort(position) for position in positions if not state.sorts.constants(position)}
    return frozenset((sort, NEWCOMER) for sort in empty - {sort for sort, _ in real})


def _new_parts(
    state: Snapshot, grounder: Grounder, template: Template, seen: set[Part], strangers: Strangers
) -> Iterator[Part]:
    named = {constant for _, constant in strangers}
    kinds: set[Hashable] = set()
    for row in grounder.instances.rows(template, {}):
        if (kind := state.symmetry.likeness(row, named) if row else ()) not in kinds:
            kinds.add(kind)
            for part in grounder.parts_of(template, row):
                if part not in seen:
                    seen.add(part)
                    yield part
