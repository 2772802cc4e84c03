"""Feed observations in as rows, and plot how an interval moves with each. The numbers are illustrative.

python examples/plot_observations.py [PICTURE]      (needs matplotlib)
"""

import sys

from matplotlib.figure import Figure

from reasoner import Reasoner

MODEL = """
[0.05, 0.1] :: leak.
[L, H] :: alarm(S) | leak     :- sensor(S, L, H, _, _).
[L, H] :: alarm(S) | not leak :- sensor(S, _, _, L, H).
independent { alarm(S) : sensor(S, _, _, _, _) } | leak.
independent { alarm(S) : sensor(S, _, _, _, _) } | not leak.
"""

# A name, the range of its hit rate, and the range of its false-alarm rate.
SENSORS = [
    ("pressure", 0.80, 0.90, 0.10, 0.15),
    ("flow balance", 0.70, 0.85, 0.05, 0.10),
    ("acoustic", 0.60, 0.80, 0.10, 0.20),
    ("soil probe", 0.85, 0.95, 0.02, 0.05),
    ("camera", 0.50, 0.70, 0.01, 0.03),
]
ALARMS = {"pressure": True, "flow balance": True, "acoustic": False, "soil probe": True, "camera": True}


def main(picture="leak.png"):
    reasoner = Reasoner.from_text(MODEL)
    reasoner.add_facts("sensor", SENSORS)
    steps = [("prior", reasoner.ask("leak"))]
    for sensor, sounded in ALARMS.items():
        reasoner.add_facts("alarm", [(sensor,)], holds=sounded)
        steps.append((f"{sensor}: {'alarm' if sounded else 'quiet'}", reasoner.ask("leak")))
    for label, answer in steps:
        print(f"{label:<20} {answer.text}")

    figure = Figure(figsize=(7, 3), layout="constrained")
    axes = figure.subplots()
    lowers, widths = zip(
        *((float(answer.lower), float(answer.upper - answer.lower)) for _, answer in steps), strict=True
    )
    axes.barh([label for label, _ in steps], widths, left=lowers, height=0.5)
    axes.set(xlim=(0, 1), xlabel="probability of a leak")
    axes.invert_yaxis()
    figure.savefig(picture)


if __name__ == "__main__":
    main(*sys.argv[1:])
