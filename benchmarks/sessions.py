"""A suite on long sessions and on explanations, over generated models."""

import random
from fractions import Fraction
from statistics import median

from benchmarks.measure import check, timed

BIRDS = "bird(X) :- penguin(X). [0.9, 0.95] :: flies(X) | bird(X). [0, 0.05] :: flies(X) | penguin(X). "
CYCLES = """
import sys
from reasoner import Reasoner
r = Reasoner.from_text(sys.argv[1] + "bird(tweety).")
for n in range(1, int(sys.argv[2]) + 1):
    r.tell(statement := f"[{n}/100000, 0.9] :: sings(X) | bird(X)")
    assert r.ask("sings(tweety)").lower * 100000 == n
    r.retract(statement)
print("done")
"""


def sessions(bench):
    from reasoner import Reasoner

    yield "Job", "Time", "Memory"
    rng = random.Random(bench.seed)
    for cycles in (1000, 4000):
        run = bench.python("-c", CYCLES, BIRDS, cycles, patience=600)
        check(run.output == "done\n", "cycles")
        yield f"{cycles:,} cycles of tell, ask and retract", run.time, run.memory

    rates = " ".join(f"rate(i{n}, 0.{rng.randint(1000, 5000)})." for n in range(1000))
    path = bench.file("differing.kb", f"{BIRDS} [L, 0.9] :: bird(X) :- rate(X, L). {rates} 1 :: not bird(i999).")
    run = bench.python("-m", "reasoner", "check", path, "--json")
    check([len(each) for each in run.answers[0]["conflicts"]] == [3], "check")
    yield "`check` on 1,000 individuals who all differ", run.time, run.memory

    signs = " ".join(f"0.8 :: sign({n}) <- ill. 0.2 :: sign({n}) <- not ill." for n in range(200))
    reasoner, times = Reasoner.from_text(f"0.5 :: ill <- true. {signs}"), []
    for _ in range(50):
        seen = {n: rng.random() < 0.5 for n in rng.sample(range(200), 8)}
        evidence = [f"{'' if holds else 'not '}sign({n})" for n, holds in seen.items()]
        seconds, answer = timed(lambda evidence=evidence: reasoner.ask("ill", evidence=evidence))
        odds = Fraction(4) ** (2 * sum(seen.values()) - 8)
        check(answer.settled and answer.lower <= odds / (1 + odds) <= answer.upper, "evidence for one call")
        times.append(seconds)
    yield "`ask` with 8 of 200 signs as `evidence`", f"{1000 * median(times):.1f} ms", ""

    for count in range(8):
        reasoner.observe(f"sign({count})", 0.9)
    seconds, answer = timed(reasoner.ask, "sign(0), sign(1)")
    check(answer.settled and abs(answer.lower - 0.8) + abs(answer.upper - 0.9) < 1e-6, "uncertain observations")
    yield "8 uncertain observations, which make 256 cases", f"{seconds:.2f} s", ""
