"""Timing whole processes and single calls."""

import gc
import json
import os
import subprocess
import sys
import threading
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
        with (self.folder / "output").open("w+", encoding="utf-8") as output:
            start = time.perf_counter()
            process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=output, cwd=ROOT)
            stopper = threading.Timer(patience, process.kill)
            stopper.start()
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - start
            stopper.cancel()
            output.seek(0)
            # The peak counts this process too, as it was when the other was forked, so the in-process suites run last.
            return Run(seconds, usage.ru_maxrss / 1024, output.read(), not os.WIFSIGNALED(status))


def timed(call, *arguments):
    gc.collect()
    start = time.perf_counter()
    result = call(*arguments)
    return time.perf_counter() - start, result


def check(condition, what):
    if not condition:
        sys.exit(f"wrong answer: {what}")
