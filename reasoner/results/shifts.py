"""The report after a change: old interval, new interval, and what was retracted or concluded."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

from kb.language.syntax import Formula
from reasoner.results.answer import BELIEVED, DISBELIEVED, OPEN, Answer, row, standing
from reasoner.results.lines import Line, counted, line, listing, paragraph

MOST_SHOWN = 12
CONCLUSIONS = {BELIEVED: "concluded true", DISBELIEVED: "concluded false", OPEN: ""}


class Shift(NamedTuple):
    """`before` is None for what could not be asked before. `asked` is false for a mere neighbour of the change."""

    formula: Formula
    before: Answer | None
    after: Answer
    asked: bool


@dataclass
class Shifts:
    """`left` answers were touched but not recomputed. Unless `counted`, time ran out before all were found."""

    changed: list[Shift] = field(default_factory=list)
    lost: list[str] = field(default_factory=list)  # queries that are now bad input
    left: int = 0
    counted: bool = True


def verdict(shift: Shift, threshold: Fraction) -> str:
    old, new = standing(shift.before, threshold) if shift.before else OPEN, standing(shift.after, threshold)
    return "" if old == new else "; ".join(filter(None, ["retracted" * (old != OPEN), CONCLUSIONS[new]]))


def shift_lines(shifts: Shifts, threshold: Fraction, obvious: Collection[Formula], mode: str) -> Iterator[Line]:
    """What was asked comes first, then changes of standing. `obvious` formulas show only if they were asked."""
    changed = [shift for shift in shifts.changed if shift.asked or shift.formula not in obvious]
    changed.sort(key=lambda shift: (not shift.asked, not verdict(shift, threshold)))
    messages = set()
    for shift in changed[:MOST_SHOWN]:
        said = verdict(shift, threshold)
        if shift.before:
            yield [("query", shift.after.query), ("retracted" if "retracted" in said else "concluded", f"  {said}")]
            yield from row("  was", shift.before, style="note")
            yield from row("  now", shift.after, style="note")
        else:
            yield from row(shift.after.query, shift.after, said or "new")
        if not shift.after.settled and shift.after.message not in messages:
            messages.add(shift.after.message)
            yield from paragraph(shift.after.message)
    if hidden := [verdict(shift, threshold) for shift in changed[MOST_SHOWN:]]:
        counts = ", ".join(f"{sum(word in said for said in hidden):,} {word}" for word in ("retracted", "concluded"))
        yield line(f"and {len(hidden):,} more changed: {counts}", "note")
    yield from listing("can no longer be asked", shifts.lost, indent=0)
    if shifts.left or not shifts.counted:
        left = counted(shifts.left, "answer") + ("" if shifts.counted else ", and others not counted,")
        yield line(f"left {left} that this may change; ask to see them", "warning")
    elif not changed and not shifts.lost:
        yield line(f"no other answer changed under {mode}", "note")
