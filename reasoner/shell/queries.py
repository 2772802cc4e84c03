"""What is shown for a query: its answers, and ways out of one that says nothing. `run` shows the same."""

from collections.abc import Iterator
from fractions import Fraction
from time import monotonic

from kb.language.printer import show
from kb.language.syntax import Clause
from reasoner.api import Reasoner
from reasoner.modes import MODES
from reasoner.outcome import EXACT, PARTIAL
from reasoner.results.answer import OPEN, Answer, remarks, row, standing
from reasoner.results.lines import Line, paragraph

HINTING = 1.5  # seconds for the hints of one query
PATIENCE = 3.0  # seconds for shortening a list of reasons that is only read


def query_lines(
    reasoner: Reasoner, query: Clause, mode: str, threshold: Fraction | None = None, why: bool = False
) -> Iterator[tuple[list[Answer], list[Line]]]:
    """For each instance, its answers in the mode, which may be `all`, and what to show of them."""
    modes = list(MODES if mode == "all" else dict.fromkeys([mode, "bounds"]))
    hinting, answers = HINTING, None
    for answers in reasoner.answers(query, modes):
        first, *beside = answers
        if mode == "all":
            lines = list(reasoner.compare(answers).lines())
        else:
            tag = mode if beside else standing(first, threshold) if threshold else ""
            lines = [*row(first.query, first, "" if tag == OPEN else tag), *remarks(first)]
            for bounds in beside:
                lines += row(f"  {'outer' if bounds.status == PARTIAL else 'tight'} bounds", bounds, style="note")
            if not beside and first.vacuous and hinting > 0:
                hinting += monotonic()
                lines += _ways_out(reasoner, first)
                hinting -= monotonic()
        if why:
            lines += reasoner.why(first, patience=PATIENCE).details()
        yield answers if mode == "all" else [first], lines
    if answers is None:
        yield [], [[("query", show(query.statement)), ("note", "  has no instances")]]


def _ways_out(reasoner: Reasoner, answer: Answer) -> Iterator[Line]:
    """An answer of 0 to 1 is no dead end."""
    with reasoner.inquiry.timed(HINTING):
        blur = reasoner.blur(answer.query)
    if blur:
        yield from paragraph(f"blurred by the evidence {', '.join(blur.evidence)}; without it, {blur.without.text}")
    with reasoner.inquiry.timed(HINTING / 2):
        inherited = reasoner.ask(answer.query, "inherit")
    if inherited.status == EXACT:
        yield from row("  presumed by inherit", inherited, style="note")
        yield from remarks(inherited, indent=4)
