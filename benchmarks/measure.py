"""Timing whole processes and single calls."""

import gc
import json
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

from benchmarks import families

ROOT = Path(__file__).parent.parent
REPEAT_UNDER = 2.0  # seconds; a quicker process is run three times, and the median is kept


class Run(NamedTuple):
    seconds: float
    megabytes: float
    output: str
    finished: bool

    @property
    def answers(self):
        return [json.loads(line) for line in self.output.splitlines()]

    @property
    def time(self):
        return f"{self.seconds:.2f} s" if self.finished else f"over {self.seconds:.0f} s"

    @property
    def memory(self):
        return f"{self.megabytes:.0f} MB"

    @property
    def status(self):
        return ", ".join(sorted({answer["status"] for answer in self.answers}))


class Bench(NamedTuple):
    folder: Path
    seed: int
    patience: float

    def file(self, name, text):
        (self.folder / name).write_text(text, encoding="utf-8")
        return self.folder / name

    def python(self, *arguments, patience=None):
        runs = [self._once(arguments, patience or self.patience)]
        while len(runs) < 3 and runs[0].seconds < REPEAT_UNDER:
            runs.append(self._once(arguments, patience or self.patience))
        return sorted(runs)[len(runs) // 2]

    def product(self, family, size, *options):
        path = self.file(f"{family}.kb", families.text(family, size, self.seed))
        return self.python("-m", "reasoner", "run", path, "--json", *options, patience=600)

    def baseline(self, family, size):
        return self.python("-m", "benchmarks.baseline", family, size, self.seed)

    def _once(self, arguments, patience):
        # A process inherits its parent's peak memory, so a small launcher stands between.
        launcher = [sys.executable, "-S", "-m", "benchmarks.launcher", patience, sys.executable, *arguments]
        done = subprocess.run(list(map(str, launcher)), capture_output=True, encoding="utf-8", cwd=ROOT, check=True)
        seconds, megabytes, finished = json.loads(done.stderr.splitlines()[-1])
        return Run(seconds, megabytes, done.stdout, finished)


def timed(call, *arguments):
    gc.collect()
    start = time.perf_counter()
    result = call(*arguments)
    return time.perf_counter() - start, result


def check(condition, what):
    if not condition:
        sys.exit(f"wrong answer: {what}")
