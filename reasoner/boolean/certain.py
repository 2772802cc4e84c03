"""The constraints that rule out worlds."""

from collections.abc import Iterable
from typing import NamedTuple

from kb.ground.circuit import Circuit


class ExactlyOne(NamedTuple):
    """Only the worlds where just one of the events holds have weight. With one event, that event is certain."""

    events: tuple[int, ...]


def always(event: int) -> ExactlyOne:
    return ExactlyOne((event,))


def lowered(circuit: Circuit, certain: Iterable[ExactlyOne], largest: float) -> tuple[list[tuple[int, ...]], list[int]]:
    """Disjoint groups of up to `largest` atoms, each a variable with many values; and literals that say the rest."""
    groups, literals, grouped = [], [], set[int]()
    for (events,) in certain:
        fresh = {event for event in events if event > 0 and circuit.nodes[event] is None} - grouped
        if 1 < len(events) == len(fresh) <= largest:
            groups.append(events)
            grouped |= fresh
        else:
            literals += circuit.exactly_one(events)
    return groups, literals
