"""What the rankings cost beside the answer alone. The fault trees need MODELS, as in `formats`."""

from benchmarks import families
from benchmarks.formats import models
from benchmarks.measure import check


def rankings(bench):
    yield "Input", "Ranking", "Time", "The answer alone", "Ratio of times"
    jobs = [("rules 80", bench.file("rules.kb", families.text("rules", 80, bench.seed)), (), "--narrow")]
    for name in ("das9201", "jbd9601") if (folder := models("openpsa")) else ():
        path, widened = folder / f"{name}.xml", ("--widen", "50%")
        jobs += [(name, path, (), "--importance"), (name, path, widened, "--narrow"), (name, path, (), "--cut-sets")]
    for name, path, options, ranking in jobs:
        alone, ranked = (
            bench.python("-m", "reasoner", "run", path, "--json", *options, *more, patience=600)
            for more in ((), (ranking,))
        )
        check(ranked.answers[0]["upper"] == alone.answers[0]["upper"] and ranked.output != alone.output, name)
        label = " ".join([name, *options])
        yield f"`{label}`", f"`{ranking}`", ranked.time, alone.time, f"{ranked.seconds / alone.seconds:.2f}"
