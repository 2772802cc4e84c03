"""The report after a change: old interval, new interval, and which conclusions came and went."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

from kb.language.syntax import Formula
from reasoner.outcome import ONE, ZERO
from reasoner.results.answer import BELIEVED, DISBELIEVED, OPEN, Answer, row, standing
from reasoner.results.lines import Line, counted, line, listing, paragraph

FEW, MOST_SHOWN, MOST_NAMED = 4, 12, 20
RETRACTED = "retracted"


class Shift(NamedTuple):
    """`before` is None for what could not be asked before. `asked` is false for a mere neighbour of the change."""

    formula: Formula
    before: Answer | None
    after: Answer
    asked: bool
    watched: bool = False

    @property
    def distance(self) -> Fraction:
        """How far the bounds moved. Gaining or losing them is furthest."""
        ends = [self.after.lower, self.after.upper]
        pairs = zip([self.before.lower, self.before.upper] if self.before else [ZERO, ONE], ends, strict=True)
        return sum((ONE if old is None or new is None else abs(new - old) for old, new in pairs), ZERO)


@dataclass
class Shifts:
    """`left` answers were touched but not recomputed. Unless `counted`, time ran out before all were found."""

    changed: list[Shift] = field(default_factory=list)
    lost: list[str] = field(default_factory=list)  # queries that are now bad input
    left: int = 0
    counted: bool = True
    stale: list[str] = field(default_factory=list)  # of those left, the first few that were asked


def verdict(shift: Shift, threshold: Fraction) -> str:
    old, new = standing(shift.before, threshold) if shift.before else OPEN, standing(shift.after, threshold)
    words = [RETRACTED * (old != OPEN), f"now {new}" * (new != OPEN)]
    return "" if old == new else "; ".join(filter(None, words))


def shift_lines(shifts: Shifts, threshold: Fraction, obvious: Collection[Formula], mode: str) -> Iterator[Line]:
    """Retractions and what was asked come first. `obvious` formulas show only if they were asked."""
    changed = [shift for shift in shifts.changed if shift.asked or shift.formula not in obvious]

    def is_notable(shift: Shift) -> bool:
        return shift.asked or (shift.after.settled and RETRACTED in verdict(shift, threshold))

    def rank(shift: Shift) -> tuple[bool | Fraction, ...]:
        said = verdict(shift, threshold)
        return (
            not shift.watched,
            not (shift.asked and said),
            not (RETRACTED in said and is_notable(shift)),
            not shift.asked,
            not said,
            -shift.distance,
        )

    changed.sort(key=rank)
    shown = min(max(sum(map(is_notable, changed)), FEW), MOST_SHOWN)
    messages = set()
    for shift in changed[:shown]:
        said, now = verdict(shift, threshold), standing(shift.after, threshold)
        if shift.before:
            yield [("query", shift.after.query), (RETRACTED if RETRACTED in said else now, f"  {said}")]
            yield from row("  was", shift.before, style="note")
            yield from row("  now", shift.after, style="note")
        else:
            yield from row(shift.after.query, shift.after, "new" if now == OPEN else now)
        if not shift.after.settled and shift.after.message not in messages:
            messages.add(shift.after.message)
            yield from paragraph(shift.after.message)
    if hidden := changed[shown:]:
        verdicts = [verdict(shift, threshold) for shift in hidden]
        counts = [
            (sum(word in said for said in verdicts), word)
            for word in (RETRACTED, f"now {BELIEVED}", f"now {DISBELIEVED}")
        ]
        told = "".join(f", {count:,} {word}" for count, word in counts if count)
        names = [shift.after.query for shift in sorted(hidden, key=lambda shift: not shift.asked)[:MOST_NAMED]]
        more = ["..."] * (len(hidden) > MOST_NAMED)
        yield from paragraph(f"and {len(hidden):,} more moved{told}: {'; '.join(names + more)}", indent=0)
    yield from listing("can no longer be asked", shifts.lost, indent=0)
    if shifts.left or not shifts.counted:
        left = counted(shifts.left, "answer") + ("" if shifts.counted else ", and others not counted,")
        named = f", such as {'; '.join(shifts.stale)}" if shifts.stale else ""
        yield from paragraph(f"left {left} that this may change{named}; ask to see them", "warning", indent=0)
    elif not changed and not shifts.lost:
        yield line(f"no other answer changed under {mode}", "note")
