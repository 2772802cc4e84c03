"""A suite on generated tables: answering each row, fitting, and loading facts."""

import csv
import random
import re

from benchmarks.formats import NO_MODELS, ask_network, models, sampler
from benchmarks.measure import check

CASES = 10_000
SIGNS = ["bp", "cvp", "expco2", "hrbp", "history", "minvol", "pcwp", "sao2"]
MODEL = "? :: bird.\n? :: flies | bird.\n? :: flies | not bird.\n? :: sings | bird, flies.\n"


def tables(bench):
    yield "Job", "Time", "Memory", "Against"
    yield each_row(bench)
    small, large = fitting(bench, 100_000), fitting(bench, 1_000_000)
    yield "`fit`, 100,000 rows", small.time, small.memory, ""
    yield "`fit`, 1,000,000 rows", large.time, large.memory, f"{large.seconds / small.seconds:.1f} times the above"
    rng = random.Random(bench.seed)
    rows = [f"part{number},site{rng.randrange(1000)},0.{rng.randrange(1, 10_000):04}" for number in range(1_000_000)]
    bench.file("rate.csv", "\n".join(["part,site,rate", *rows]))
    path = bench.file("rates.kb", 'include "rate.csv". P :: fails(C) :- rate(C, _, P). ?- fails(part999999).')
    run = bench.python("-m", "reasoner", "run", path, "--json")
    check(run.answers[0]["lower"] == float(rows[-1].split(",")[2]), "facts from a table")
    yield "1,000,000 facts from CSV, and a query", run.time, run.memory, ""


def each_row(bench):
    job = f"`--each` on `alarm`, {CASES:,} cases with {len(SIGNS)} observations"
    if not (folder := models("bnlearn")):
        return job, NO_MODELS, "", ""
    draw = sampler(path := folder / "alarm.bif", random.Random(bench.seed))
    cases = [{sign: world[sign] for sign in SIGNS} for world in (draw() for _ in range(CASES))]
    table = bench.file("cases.csv", "\n".join(",".join(row) for row in [SIGNS, *(case.values() for case in cases)]))
    run = bench.python("-m", "reasoner", "run", path, "--each", table, "-q", "hypovolemia('true')")
    rows = list(csv.DictReader(run.output.splitlines()))
    check(len(rows) == CASES and all(row["status"] in ("exact", "approximate") for row in rows), job)
    if not (theirs := ask_network(bench, "pyagrum", path, [["hypovolemia", "true", case] for case in cases])):
        return job, run.time, run.memory, "pyAgrum is not installed"
    pairs = zip(rows, theirs.answers, strict=True)
    check(all(abs(float(row["lower"]) - other["probability"]) < 1e-5 for row, other in pairs), job)
    return job, run.time, run.memory, f"a loop over pyAgrum: {theirs.time}, {theirs.seconds / run.seconds:.1f}x"


def fitting(bench, size):
    rng, lines = random.Random(bench.seed), ["id,bird,flies,sings"]
    for number in range(size):
        bird = rng.random() < 0.3
        values = bird, rng.random() < (0.9 if bird else 0.1), rng.random() < 0.5
        lines.append(",".join([str(number), *("" if rng.random() < 0.02 else ("no", "yes")[each] for each in values)]))
    run = bench.python(
        "-m", "reasoner", "fit", bench.file("birds.kb", MODEL), bench.file("birds.csv", "\n".join(lines))
    )
    intervals = zip(re.findall(r"\[(.*), (.*)\]", run.output), [0.3, 0.9, 0.1, 0.5], strict=True)
    check(
        all(truth - 0.1 < float(low) <= truth <= float(high) < truth + 0.1 for (low, high), truth in intervals), "fit"
    )
    return run
