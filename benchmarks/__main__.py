"""Time the product beside its peers in one run, check the answers, and print Markdown tables.

python -m benchmarks [SUITE...] [--seed N] [--patience SECONDS]
"""

import argparse
import platform
import tempfile
from pathlib import Path

from benchmarks import belief, chance, commands, formats, grounding, hard, library, rankings, sessions, tables
from benchmarks.measure import Bench

SUITES = {
    "baseline": commands.against_the_baseline,
    "population": commands.populations,
    "shapes": commands.shapes,
    "hard": hard.shapes,
    "partial": hard.cut_short,
    "chance": chance.against_problog,
    "blocks": chance.common_causes,
    "networks": formats.networks,
    "trees": formats.fault_trees,
    "rankings": rankings.rankings,
    "tables": tables.tables,
    "rules": grounding.rules,
    "grounding": grounding.grounding,
    "conflicts": hard.conflicting,
    "defaults": commands.default_reasoning,
    "second": library.second_queries,
    "belief": belief.against_peers,
    "shell": library.asserts,
    "sessions": sessions.sessions,
}


def main():
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"any of {', '.join(SUITES)}; by default all")
    parser.add_argument("--seed", type=int, default=717)
    parser.add_argument("--patience", type=float, default=60, help="seconds before a peer is stopped")
    options = parser.parse_args()
    if unknown := set(options.suites) - SUITES.keys():
        parser.error(f"there is no suite {unknown.pop()}")
    print(f"Python {platform.python_version()} on {platform.machine()}, seed {options.seed}")
    with tempfile.TemporaryDirectory() as folder:
        for name in options.suites or SUITES:
            rows = SUITES[name](Bench(Path(folder), options.seed, options.patience))
            header = next(rows)
            print(f"\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
            for row in rows:
                print(f"| {' | '.join(row)} |", flush=True)


main()
