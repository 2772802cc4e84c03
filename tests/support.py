"""Helpers that the tests share."""

import os
import random
import re
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

from reasoner import Reasoner
from tests.oracle import TRUE, random_conditional, random_formula

ROOT = Path(__file__).parent.parent
BIRDS = ROOT / "examples" / "birds.kb"
MODELS = Path(os.environ.get("MODELS", "models"))  # published by others; tests that need them are skipped without
COMMAND = [sys.executable, "-m", "reasoner"]


def seeds(count):
    """Set SEEDS=20 to run twenty times as many."""
    return range(count * int(os.environ.get("SEEDS", "1")))


def command(*arguments, stdin="", **options):
    options = {"cwd": ROOT, "timeout": 120, **options}
    return subprocess.run(
        [*COMMAND, *map(str, arguments)], input=stdin, capture_output=True, encoding="utf-8", **options
    )


def result(answer):
    """As the oracle gives it."""
    return (answer.lower, answer.upper) if answer.status == "exact" else answer.status


def interval(lower, upper=None):
    return Fraction(lower), Fraction(lower if upper is None else upper)


def ask(text, query, mode="bounds"):
    return result(Reasoner.from_text(text).ask(query, mode))


def random_case(seed, atoms=(3, 5), statements=(2, 7), **kinds):
    """The statements, a query and evidence; and the texts of the knowledge base and the query."""
    rng = random.Random(seed)
    names = list("abcdefgh"[: rng.randint(*atoms)])
    conditionals = [random_conditional(rng, names, **kinds) for _ in range(rng.randint(*statements))]
    query = random_formula(rng, names, rng.choice([1, 1, 2, 4]))
    evidence = random_formula(rng, names, rng.choice([1, 1, 2, 3])) if rng.random() < 0.8 else TRUE
    lines = [*(each.text for each in conditionals), f"uncertain {', '.join(f'{name}/0' for name in names)}."]
    return (conditionals, query, evidence), "\n".join(lines), f"{query.text} | {evidence.text}"


def expectations(path):
    """For each `%= MODE WORD...` comment, the mode, the words and the line of the statement before it."""
    subject = None
    for number, line in enumerate(path.read_text("utf-8-sig").split("\n"), 1):
        if line.startswith("%="):
            mode, *words = line[2:].split()
            yield mode, words, subject
        else:
            subject = number


def matches(answer, words):
    """A fraction must match exactly, a decimal within 2e-6 and to three digits. The instance, if given, comes first."""
    if len(words) == 1:
        return answer.status == words[0]
    *instance, lower, upper = words
    if not answer.settled or (instance and "".join(instance) != answer.query.replace(" ", "")):
        return False
    return all(
        abs(found - float(wanted)) <= min(2e-6, found / 1000)
        if re.search("[.e]", wanted)
        else answer.status == "exact" and found == Fraction(wanted)
        for found, wanted in ((answer.lower, lower), (answer.upper, upper))
    )
