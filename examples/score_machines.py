"""From a table of inspections with gaps, to a fitted model, to scored machines. All the data is generated.

python examples/score_machines.py
"""

import random

from reasoner import Reasoner

MODEL = """\
% A worn bearing shows in noise and heat.
? :: worn.
? :: noisy | worn.
? :: noisy | not worn.
? :: hot | worn.
? :: hot | not worn.
"""
MACHINES = [
    {"machine": "press", "noisy": "yes", "hot": "yes"},
    {"machine": "lathe", "noisy": "yes", "hot": None},
    {"machine": "drill", "noisy": "no", "hot": "no"},
]


def inspections(count):
    """Heat is recorded less often when there is none, so to drop the rows with gaps would mislead."""
    rng = random.Random(1)
    for _ in range(count):
        worn = rng.random() < 0.2
        noisy, hot = rng.random() < (0.8 if worn else 0.1), rng.random() < (0.7 if worn else 0.15)
        yield {"worn": worn, "noisy": noisy, "hot": None if rng.random() < (0.01 if hot else 0.04) else hot}


def main():
    reasoner = Reasoner.from_text(MODEL)
    print(reasoner.fit(inspections(5000)))
    cautious = reasoner.ask_each("worn", MACHINES)
    reasoner.tell("independent noisy, hot | worn. independent noisy, hot | not worn.")
    print(f"{'P(worn)':10}{'assuming nothing':22}with independent signs")
    for row, free, independent in zip(MACHINES, cautious, reasoner.ask_each("worn", MACHINES), strict=True):
        print(f"{row['machine']:10}{free.text:22}{independent.text}")


if __name__ == "__main__":
    main()
