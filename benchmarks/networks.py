"""Answer questions on a Bayesian network with one tool, and print each answer and its time as JSON.

python -m benchmarks.networks TOOL NETWORK QUESTIONS

QUESTIONS is a JSON file with a list of [variable, state, evidence], all in lower case.
"""

import json
import sys
import time


def with_reasoner(path):
    from reasoner import Reasoner

    reasoner = Reasoner.from_files(path)

    def atom(name, state):
        return f"{name}({state if state.isdigit() else repr(state)})"

    def answer(name, state, evidence):
        return float(reasoner.ask(atom(name, state), evidence=[atom(*each) for each in evidence.items()]).lower)

    return answer


def with_pgmpy(path):
    from pgmpy.inference import VariableElimination
    from pgmpy.readwrite import BIFReader

    network = BIFReader(path).get_model()
    engine, names = VariableElimination(network), {name.lower(): name for name in network.nodes()}
    states = {name.lower(): {each.lower(): each for each in listed} for name, listed in network.states.items()}

    def answer(name, state, evidence):
        observed = {names[key]: states[key][value] for key, value in evidence.items()}
        found = engine.query([names[name]], observed, show_progress=False)
        return float(found.get_value(**{names[name]: states[name][state]}))

    return answer


def with_pyagrum(path):
    import pyagrum

    network = pyagrum.loadBN(path)
    engine, names = pyagrum.LazyPropagation(network), {name.lower(): name for name in network.names()}
    states = {key: [each.lower() for each in network.variable(name).labels()] for key, name in names.items()}
    targets = set()

    def answer(name, state, evidence):
        if targets != {name}:
            targets.clear()
            targets.add(name)
            engine.setTargets({names[name]})
        engine.setEvidence({names[key]: states[key].index(value) for key, value in evidence.items()})
        return engine.posterior(names[name])[states[name].index(state)]

    return answer


def main(tool, network, questions):
    answer = {"reasoner": with_reasoner, "pgmpy": with_pgmpy, "pyagrum": with_pyagrum}[tool](network)
    with open(questions, encoding="utf-8") as file:
        for question in json.load(file):
            start = time.perf_counter()
            print(json.dumps({"probability": answer(*question), "seconds": time.perf_counter() - start}))


if __name__ == "__main__":
    main(*sys.argv[1:])
