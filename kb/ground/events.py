"""The Goodman-Nguyen algebra of conditional events, over a circuit."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from kb.ground.circuit import TRUE, Circuit


class Event(NamedTuple):
    """`then` given `given`. A plain formula is given TRUE."""

    then: int
    given: int = TRUE

    def negated(self) -> Event:
        return Event(-self.then, self.given)


def conjoined(circuit: Circuit, events: Sequence[Event]) -> Event:
    """Decided when one part is false or all parts are decided."""
    then = circuit.all_of(event.then for event in events)
    if all(event.given == TRUE for event in events):
        return Event(then)
    one_false = [circuit.both(-event.then, event.given) for event in events]
    return Event(then, circuit.any_of([*one_false, circuit.all_of(event.given for event in events)]))


def disjoined(circuit: Circuit, events: Sequence[Event]) -> Event:
    return conjoined(circuit, [event.negated() for event in events]).negated()


def iterated(circuit: Circuit, event: Event, condition: int) -> Event:
    return Event(event.then, circuit.both(event.given, condition))


def counterexample(circuit: Circuit, smaller: Event, larger: Event) -> int:
    """The worlds that keep `smaller` from entailing `larger`."""
    true_above, false_below = circuit.both(*larger), circuit.both(*smaller.negated())
    return circuit.any_of([circuit.both(*smaller, -true_above), circuit.both(*larger.negated(), -false_below)])
