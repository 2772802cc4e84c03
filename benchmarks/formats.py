"""Suites on other people's models, beside their own tools.

MODELS names a folder with `bnlearn/*.bif`, from the bnlearn repository, and `openpsa/*.xml`, SCRAM's Aralia trees.
PEER_PYTHON names an interpreter that has pgmpy and pyAgrum, if this one has not.
"""

import json
import os
import random
import re
import shutil
import statistics
import subprocess
import sys
from pathlib import Path

from benchmarks.measure import check
from kb.formats import bif
from kb.formats.loader import read_source
from kb.graphs import strong_components
from kb.language.syntax import atoms

NETWORKS = ("alarm", "hepar2", "andes", "pigs")
FURTHER_QUERIES, OBSERVATIONS = 20, 4
SCRAM_PATIENCE = 20
NO_MODELS = "not run: set MODELS to a folder with bnlearn/ and openpsa/"
ONE_GATE = """<opsa-mef><define-fault-tree name="t"><define-gate name="g">{{}}</define-gate>{}
</define-fault-tree></opsa-mef>""".format(
    "".join(f'<define-basic-event name="{name}"><float value="0.1"/></define-basic-event>' for name in "abc"),
)
EVENTS = "".join(f'<event name="{name}"/>' for name in "abc")
# A vote is the least tree that needs a decision diagram, and so loads its libraries.
VOTE, PLAIN = ONE_GATE.format(f'<atleast min="2">{EVENTS}</atleast>'), ONE_GATE.format(f"<or>{EVENTS}</or>")


def models(kind):
    folder = Path(os.environ.get("MODELS", ""), kind).absolute()
    return folder if os.environ.get("MODELS") and folder.is_dir() else None


def program(bench, *words, patience=None):
    return bench.python("-S", "-c", "import os, sys; os.execvp(sys.argv[1], sys.argv[1:])", *words, patience=patience)


def ask_network(bench, tool, path, questions):
    """A whole process, or None if the tool is not installed."""
    python = sys.executable if tool == "reasoner" else os.environ.get("PEER_PYTHON", sys.executable)
    probe = f"import importlib.util, sys; sys.exit(not importlib.util.find_spec('{tool}'))"
    if tool != "reasoner" and subprocess.run([python, "-c", probe]).returncode:
        return None
    listed = bench.file("questions.json", json.dumps(questions))
    run = program(bench, python, "-m", "benchmarks.networks", tool, path, listed)
    check(len(run.answers) == len(questions), f"{tool} on {path.name}")
    return run


def sampler(path, rng):
    """Draws a state for each variable of a network, parents first."""
    tables, parents = {}, {}
    for rule, _, _ in bif.parse(read_source(path)):
        name, given = rule.heads[0].atom.name, list(atoms(rule.body))
        parents[name] = [atom.name for atom in given]
        row = [str(head.atom.args[0]) for head in rule.heads], [float(head.lower) for head in rule.heads]
        tables[name, tuple(str(atom.args[0]) for atom in given)] = row
    order = [name for (name,) in strong_components(parents, parents.get)]

    def draw():
        world = {}
        for name in order:
            (world[name],) = rng.choices(*tables[name, tuple(world[parent] for parent in parents[name])])
        return world

    return draw


def networks(bench):
    if not (folder := models("bnlearn")):
        yield from [("Networks",), (NO_MODELS,)]
        return
    yield "Network", "Process", "pgmpy", "Faster by", "pyAgrum", "Further query", "pgmpy", "pyAgrum"
    for name in NETWORKS:
        path, rng, questions = folder / f"{name}.bif", random.Random(bench.seed), []
        draw = sampler(path, rng)
        for _ in range(FURTHER_QUERIES + 1):
            target, *observed = rng.sample(sorted(draw().items()), OBSERVATIONS + 1)
            questions.append([*target, dict(observed)])
        variable, state, evidence = questions[0]
        said = [
            f"{key}({value if value.isdigit() else repr(value)})"
            for key, value in [(variable, state), *evidence.items()]
        ]
        ours = bench.python("-m", "reasoner", "run", path, "--json", "-q", said[0], *(f"-e{each}" for each in said[1:]))
        runs = [ask_network(bench, tool, path, questions) for tool in ("reasoner", "pgmpy", "pyagrum")]
        check(abs(ours.answers[0]["lower"] - runs[0].answers[0]["probability"]) < 1e-9, name)
        for run in filter(None, runs[1:]):
            pairs = zip(runs[0].answers, run.answers, strict=True)
            check(all(abs(one["probability"] - other["probability"]) < 1e-5 for one, other in pairs), name)
        later = [run and [answer["seconds"] for answer in run.answers[1:]] for run in runs]
        pgmpy, pyagrum = (run and run.seconds - sum(times) for run, times in zip(runs[1:], later[1:], strict=True))
        yield (
            f"`{name}`",
            ours.time,
            *([f"{pgmpy:.2f} s", f"{pgmpy / ours.seconds:.1f}x"] if pgmpy else ["not installed", ""]),
            f"{pyagrum:.2f} s" if pyagrum else "not installed",
            *(f"{1000 * statistics.median(times):.1f} ms" if times else "" for times in later),
        )


def fault_trees(bench):
    if not (folder := models("openpsa")):
        yield from [("Fault trees",), (NO_MODELS,)]
        return
    yield "Tree, less start-up", "Status", "Time", "SCRAM", "`--widen 50%`, without negation"

    def ours(path, *options):
        return bench.python("-m", "reasoner", "run", path, "--json", *options, patience=600)

    def scram(path):
        words = "scram", "--probability", "true", "-l", "1", path
        return program(bench, *words, patience=SCRAM_PATIENCE) if shutil.which("scram") else None

    trivial = bench.file("vote.xml", VOTE)
    our_start, their_start, totals = ours(trivial), scram(trivial), [0, 0]
    for path in sorted(folder.glob("*.xml")):
        run, theirs, widened = ours(path), scram(path), ""
        seconds, (answer,), beside = max(run.seconds - our_start.seconds, 0), run.answers, "not installed"
        if theirs and theirs.finished:
            wanted = float(re.search(r'<sum-of-products[^>]* probability="([^"]*)"', theirs.output)[1])
            check(answer["lower"] <= wanted * (1 + 1e-5) and answer["upper"] >= wanted * (1 - 1e-5), path.name)
            their_seconds = max(theirs.seconds - their_start.seconds, 0)
            totals, beside = [totals[0] + seconds, totals[1] + their_seconds], f"{their_seconds:.2f} s"
        elif theirs:
            beside = theirs.time
        if not re.search("<(not|xor|nand|nor)>", path.read_text("utf-8")):
            wide = ours(path, "--widen", "50%")
            check(wide.answers[0]["lower"] < answer["lower"] <= answer["upper"] < wide.answers[0]["upper"], path.name)
            widened = f"{max(wide.seconds - our_start.seconds, 0):.2f} s"
        yield f"`{path.stem}`", run.status, f"{seconds:.2f} s", beside, widened
    if their_start:
        yield "All that SCRAM finished", "", f"{totals[0]:.2f} s", f"{totals[1]:.2f} s", ""
    yield "Start-up", "", our_start.time, their_start.time if their_start else "", ""
    yield "Start-up without numpy and OxiDD", "", ours(bench.file("plain.xml", PLAIN)).time, "", ""
