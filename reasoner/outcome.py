"""What a mode makes of a Problem. Like the Problem it has no names, only indexes of statements."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction

EXACT, APPROXIMATE, PARTIAL = "exact", "approximate", "partial"
IMPOSSIBLE, INCONSISTENT, UNSUPPORTED = "impossible", "inconsistent", "unsupported"

OK, NO_ANSWER, BAD_INPUT = 0, 1, 2  # exit statuses

ZERO, ONE = Fraction(0), Fraction(1)
USUALLY_AT_LEAST = Fraction(99, 100)  # in the modes that need a number for it

Interval = tuple[Fraction, Fraction]


@dataclass(frozen=True)
class Outcome:
    status: str
    lower: Fraction | None = None
    upper: Fraction | None = None
    conflict: Fraction | None = None
    note: str = ""  # a sentence, which the statements in `noted` complete
    noted: tuple[int, ...] = ()
    clashing: tuple[int, ...] = ()  # the evidence that is impossible under them
    support: frozenset[int] | None = None  # statements that are likely to give this outcome alone
    in_the_limit: bool = False  # a 0 or 1 rests on `usually`
    attained: Interval | None = None  # if partial: the least and greatest value that a known distribution gives

    @property
    def enclosure(self) -> Interval:
        """0 to 1 if there are no numbers."""
        return self.lower or ZERO, ONE if self.upper is None else self.upper


def out_of_time(
    lower: Fraction = ZERO, upper: Fraction = ONE, note: str = "", attained: Interval | None = None
) -> Outcome:
    note = note or "time ran out; the tight bounds lie inside these"
    return Outcome(PARTIAL, lower, upper, note=note, attained=attained)


def out_of_room(lower: Fraction = ZERO, upper: Fraction = ONE, attained: Interval | None = None) -> Outcome:
    note = "this is too large to hold in memory, and more time would not help; the tight bounds lie inside these"
    return Outcome(PARTIAL, lower, upper, note=note, attained=attained)


def from_masses(yes: float, no: float, rounding: float) -> Outcome:
    """From the masses of the evidence with the query and without it: integers, or floats with this relative error."""
    if not yes and not no:
        return Outcome(IMPOSSIBLE)
    if not rounding or not yes or not no:
        value = Fraction(yes) / Fraction(yes + no)
        return Outcome(APPROXIMATE if rounding else EXACT, value, value)
    share = yes / (yes + no)
    lower, upper = math.nextafter(share * (1 - rounding), 0), math.nextafter(share * (1 + rounding), 1)
    return Outcome(APPROXIMATE, Fraction(lower), Fraction(min(upper, 1)))


def union(parts: Iterable[Outcome]) -> Outcome:
    """Over several sets of distributions, from the outcome on each."""
    outcomes = []
    for found in parts:
        if found.lower is not None:
            outcomes.append(found)
        elif found.status != IMPOSSIBLE:
            return Outcome(found.status, note=found.note)
    if not outcomes:
        return Outcome(IMPOSSIBLE)
    lowers, uppers = zip(*[each.enclosure for each in outcomes], strict=True)
    lower, upper = min(lowers), max(uppers)
    if note := next((each.note for each in outcomes if each.status == PARTIAL), None):
        return out_of_time(lower, upper, note)
    status = APPROXIMATE if any(each.status == APPROXIMATE for each in outcomes) else EXACT
    return Outcome(
        status, lower, upper, in_the_limit=(lower == 1 or upper == 0) and any(x.in_the_limit for x in outcomes)
    )


class Progress:
    """What is known of one Problem's tight bounds so far. It only ever narrows, and any thread may read it."""

    def __init__(self) -> None:
        self.lower, self.upper = ZERO, ONE
        self.attained: Interval | None = None
        self.is_empty = False  # the proved bounds have crossed, so no distribution gives the evidence weight

    def enclose(self, lower: Fraction = ZERO, upper: Fraction = ONE) -> None:
        """No distribution gives a value outside these."""
        lower, upper = max(self.lower, lower), min(self.upper, upper)
        if lower <= upper:
            self.lower, self.upper = lower, upper
        else:
            self.is_empty = True

    def attain(self, value: Fraction) -> None:
        """Some distribution gives this value."""
        least, greatest = self.attained or (value, value)
        self.attained = min(least, value), max(greatest, value)
