"""Suites that time calls in one process."""

import random
from statistics import median

from benchmarks import families
from benchmarks.commands import AGAINST_THE_BASELINE
from benchmarks.measure import check, timed


def second_queries(bench):
    """The first query is a whole process. The second is the median of five others in a Reasoner that has had it."""
    from reasoner import Reasoner

    yield "Input", "First query", "Second query", "Ratio of times"
    for family, size in AGAINST_THE_BASELINE[1:]:
        whole = bench.product(family, size)
        *statements, first = families.text(family, size, bench.seed).splitlines()
        reasoner = Reasoner.from_text("\n".join(statements))
        reasoner.ask(first)
        pairs = [
            (head, body[:1]) for head, body, _, _ in families.GROUND[family](size, bench.seed)[1] if len(body) == 2
        ]
        runs = [
            timed(reasoner.ask, families.conditional_text(*pair)) for pair in random.Random(bench.seed).sample(pairs, 5)
        ]
        check(all(answer.status == "exact" for _, answer in runs), family)
        seconds = median(seconds for seconds, _ in runs)
        yield f"`{family} {size}`", whole.time, f"{seconds:.2f} s", f"{seconds / whole.seconds:.2f}"


def asserts(bench):
    from reasoner import Reasoner
    from reasoner.shell.commands import execute
    from reasoner.shell.session import Session

    yield "Individuals", "An assert with its report", "Ratio of times"
    times = []
    for size in (10, 10_000):
        shown = []
        session = Session(Reasoner.from_text(families.text("population", size, bench.seed)), "bounds", shown.extend)
        execute(session, "flies(X)")
        runs = []
        for number in range(30):
            execute(session, f"assert bird(new{number})")
            shown.clear()
            runs.append(timed(execute, session, f"assert penguin(new{number})")[0])
            check("retracted" in str(shown), "the report")
        times.append(median(runs))
        yield f"{size:,}", f"{1000 * times[-1]:.1f} ms", f"{times[-1] / times[0]:.2f}"
