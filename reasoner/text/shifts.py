"""The report after a change: old interval, new interval, and what was retracted or concluded."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from fractions import Fraction

from kb.language.syntax import Formula
from reasoner.text.answers import BELIEVED, DISBELIEVED, OPEN, row, standing
from reasoner.text.lines import Line, counted, line, paragraph
from reasoner.tracking import Shift, Shifts

MOST_SHOWN = 12
CONCLUSIONS = {BELIEVED: "concluded true", DISBELIEVED: "concluded false", OPEN: ""}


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
            yield from row(shift.after.query, shift.after, "concluded" if said else "new")
        if not shift.after.settled and shift.after.message not in messages:
            messages.add(shift.after.message)
            yield from paragraph(shift.after.message)
    if hidden := [verdict(shift, threshold) for shift in changed[MOST_SHOWN:]]:
        counts = ", ".join(f"{sum(word in said for said in hidden):,} {word}" for word in ("retracted", "concluded"))
        yield line(f"and {len(hidden):,} more changed: {counts}", "note")
    if shifts.left or not shifts.counted:
        left = counted(shifts.left, "answer") + ("" if shifts.counted else ", and others not counted,")
        yield line(f"left {left} that this may change; ask to see them", "warning")
    elif not changed:
        yield line(f"no other answer changed under {mode}", "note")
