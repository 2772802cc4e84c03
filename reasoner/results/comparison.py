"""One query in every mode, on one scale."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from reasoner.results.answer import Answer, remarks, row
from reasoner.results.lines import Line, Result, line, paragraph


@dataclass
class Comparison(Result):
    """`prior` has the tight bounds with no evidence. `hunter` says which conditions of Hunter's theorem hold."""

    answers: dict[str, Answer]
    prior: Answer | None = None
    hunter: dict[str, bool] = field(default_factory=dict)

    def lines(self) -> Iterator[Line]:
        bounds, ds = self.answers["bounds"], self.answers["ds"]
        yield line(bounds.query, "query")
        if self.prior:
            yield from row("  prior", self.prior, style="note")
        for mode, answer in self.answers.items():
            yield from row(f"  {mode}", answer, style="")
            yield from remarks(answer, indent=4)
        failing = [condition for condition, holds in self.hunter.items() if not holds]
        differ = (bounds.lower, bounds.upper) != (ds.lower, ds.upper)
        if self.hunter and not failing:
            yield line("All the conditions of Hunter's theorem hold.", "note", 2)
        elif failing and differ:
            heading = "ds and bounds differ. These conditions of Hunter's theorem fail:"
            yield from paragraph("\n".join([heading, *failing]))
