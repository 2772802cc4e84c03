"""Answers, alone and side by side."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from functools import lru_cache
from time import monotonic
from typing import TYPE_CHECKING

from kb.language.printer import show
from kb.language.syntax import Clause
from reasoner.answer import Answer
from reasoner.intervals import bar, exact_text, probability_text
from reasoner.modes import MODES
from reasoner.outcome import APPROXIMATE, EXACT, PARTIAL
from reasoner.text.lines import Line, line, paragraph

if TYPE_CHECKING:
    from reasoner.api import Reasoner
    from reasoner.explain.comparison import Comparison

LABEL_WIDTH, NUMBERS_WIDTH = 24, 20
THRESHOLD = Fraction(4, 5)
HINTING = 1.5  # seconds for the hints of one query
BELIEVED, DISBELIEVED, OPEN = "believed", "disbelieved", "open"


def standing(answer: Answer, threshold: Fraction) -> str:
    if answer.lower is None or answer.upper is None:
        return OPEN
    return BELIEVED if answer.lower >= threshold else DISBELIEVED if answer.upper <= 1 - threshold else OPEN


def row(label: str, answer: Answer, tag: str = "", style: str = "query") -> Iterator[Line]:
    """The label, the numbers, the bar and a tag. What is too long for its column gets a line of its own."""
    numbers, drawn = _figures(Answer("", *answer[1:5]))
    if len(label) >= LABEL_WIDTH or len(label) + len(numbers) >= LABEL_WIDTH + NUMBERS_WIDTH - 2:
        yield line(label, style)
        label = ""
    label = label.ljust(min(LABEL_WIDTH, LABEL_WIDTH + NUMBERS_WIDTH - len(numbers) - 1))
    numbers = numbers.ljust(LABEL_WIDTH + NUMBERS_WIDTH - len(label))
    yield [
        (style, label),
        ("number" if drawn else "error", numbers),
        ("bar", drawn),
        (tag.partition(" ")[0], f" {tag}"),
    ]


@lru_cache(maxsize=256)
def _figures(answer: Answer) -> tuple[str, str]:
    return answer.text, "" if answer.lower is None or answer.upper is None else bar(answer.lower, answer.upper)


def remarks(answer: Answer, indent: int = 2) -> Iterator[Line]:
    if answer.status == EXACT and answer.lower is not None and answer.upper is not None:
        if exact := _exact_text(answer.lower, answer.upper):
            yield line(f"exactly {exact}", "note", indent)
    elif answer.status == APPROXIMATE and answer.mode != "maxent":
        yield line("approximate: proved, and at most 1e-6 wider than the tight bounds", "note", indent)
    if answer.in_the_limit:
        yield line("not certain: this is the limit as `usually` tends to 1", "note", indent)
    if answer.conflict:
        yield line(f"conflict {probability_text(answer.conflict)}", "note", indent)
    if answer.message:
        yield from paragraph(
            f"partial: {answer.message}" if answer.status == PARTIAL else answer.message, indent=indent
        )


_exact_text = lru_cache(maxsize=256)(exact_text)


def query_lines(
    reasoner: Reasoner, query: Clause, mode: str, threshold: Fraction | None = None, why: bool = False
) -> Iterator[tuple[list[Answer], list[Line]]]:
    """For each instance, its answers in the mode, which may be `all`, and what to show of them."""
    modes = MODES if mode == "all" else list(dict.fromkeys([mode, "bounds"]))
    hinting, answers = HINTING, None
    for answers in reasoner.answers(query, modes):
        first = answers[0]
        if mode == "all":
            lines = list(comparison_lines(reasoner.compare(answers)))
        else:
            tag = standing(first, threshold) if threshold and first.lower is not None else ""
            lines = [
                *row(first.query, first, mode if mode != "bounds" else "" if tag == OPEN else tag),
                *remarks(first),
            ]
            if mode != "bounds":
                lines += row(
                    f"  {'outer' if answers[1].status == PARTIAL else 'tight'} bounds", answers[1], style="note"
                )
            elif first.vacuous and hinting > 0:
                hinting += monotonic()
                lines += _ways_out(reasoner, first)
                hinting -= monotonic()
        if why:
            from reasoner.text.explanations import detail_lines

            lines += detail_lines(reasoner.why(first))
        yield answers if mode == "all" else [first], lines
    if answers is None:
        yield [], [[("query", show(query.statement)), ("note", "  has no instances")]]


def _ways_out(reasoner: Reasoner, answer: Answer) -> Iterator[Line]:
    """An answer of 0 to 1 is no dead end."""
    if blur := reasoner.blur(answer.query):
        yield from paragraph(f"blurred by the evidence {', '.join(blur.evidence)}; without it, {blur.without.text}")
    with reasoner.inquiry.timed(HINTING / 2):
        inherited = reasoner.ask(answer.query, "inherit")
    if inherited.status == EXACT:
        yield from row("  presumed by inherit", inherited, style="note")
        yield from remarks(inherited, indent=4)


def comparison_lines(comparison: Comparison) -> Iterator[Line]:
    bounds, ds = comparison.answers["bounds"], comparison.answers["ds"]
    yield line(bounds.query, "query")
    if comparison.prior:
        yield from row("  prior", comparison.prior, style="note")
    for mode, answer in comparison.answers.items():
        yield from row(f"  {mode}", answer, style="")
        yield from remarks(answer, indent=4)
    failing = [condition for condition, holds in comparison.hunter.items() if not holds]
    differ = (bounds.lower, bounds.upper) != (ds.lower, ds.upper)
    if comparison.hunter and not failing:
        yield line("All the conditions of Hunter's theorem hold.", "note", 2)
    elif failing and differ:
        yield from paragraph("\n".join(["ds and bounds differ. These conditions of Hunter's theorem fail:", *failing]))
