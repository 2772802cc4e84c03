"""`reasoner run` and `reasoner check`, as processes."""

import json
import re
import signal
import subprocess
from xml.etree import ElementTree

import pytest

from benchmarks import families
from tests.reasoner.test_api import HARD
from tests.support import BIRDS, COMMAND, ROOT, command

CASES = ROOT / "tests" / "cases"


def objects(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_json():
    done = command("run", BIRDS, "--json", "-e", "not flies(opus)", "-q", "flies(opus)")
    first, last = objects(done)
    numbers = {"lower": 0.9, "upper": 0.95, "lower_exact": "9/10", "upper_exact": "19/20"}
    assert first == {"query": "flies(tweety)", "line": 9, "mode": "bounds", "status": "exact", **numbers}
    assert (last["line"], last["upper_exact"], done.returncode, done.stderr) == (None, "0", 0, "")


def test_why_and_all_modes():
    answers = objects(command("run", BIRDS, "--json", "--why", "--mode", "all"))[:4]
    assert [answer["mode"] for answer in answers] == ["bounds", "inherit", "maxent", "ds"]
    assert answers[0]["because"] == [{"file": str(BIRDS), "line": 6, "text": "[0.9, 0.95] :: flies(X) | bird(X)."}]
    assert "conflict" in answers[3]


@pytest.mark.parametrize(
    "arguments, status",
    [
        (["run", CASES / "core" / "no_answer.kb"], 1),
        (["run", CASES / "belief" / "hunter_prior.kb", "--mode", "inherit"], 1),
        (["run", CASES / "belief" / "hunter_prior.kb", "--mode", "all"], 0),
        (["run", BIRDS, "--solver", "z3"], 0),
        (["run", BIRDS, "-q", "flies("], 2),
        (["run", BIRDS, "--timeout", "0"], 2),
        (["run", "nowhere.kb"], 2),
        (["check", BIRDS], 0),
    ],
)
def test_exit_status(arguments, status):
    done = command(*arguments)
    assert done.returncode == status
    assert "Traceback" not in done.stderr and bool(done.stderr) == (status == 2)


def test_check_json():
    done = command("check", CASES / "core" / "no_answer.kb", "--json")
    (report,) = objects(done)
    assert (done.returncode, report["status"]) == (1, "inconsistent")
    assert [[each["line"] for each in conflict] for conflict in report["conflicts"]] == [[1, 2]]


def test_misspelt_evidence_is_pointed_out():
    assert "did you mean penguin/1" in command("run", BIRDS, "-e", "pengiun(tweety)").stderr


def test_an_answer_of_0_to_1_is_no_dead_end():
    output = command("run", CASES / "defaults" / "inheritance.kb", "-q", "flies | bird, yellow").stdout
    assert "blurred by the evidence yellow" in output and "presumed by inherit   0.9 to 0.95" in output


def test_a_closed_pipe_ends_quietly(tmp_path):
    (tmp_path / "many.kb").write_text(families.text("population", 5000))
    with subprocess.Popen(
        [*COMMAND, "run", tmp_path / "many.kb"], stdout=subprocess.PIPE, stderr=subprocess.PIPE, cwd=ROOT
    ) as process:
        assert process.stdout.readline().startswith(b"flies(b0)")
        process.stdout.close()
        assert process.stderr.read() == b""


def test_verbose_shows_the_stages():
    done = command("run", BIRDS, "--verbose")
    assert re.search(r"(?ms)^reading.*^grounding.*^bounds \(nodes \d+, statements 3\): [\d.]+ s$", done.stderr)


@pytest.mark.parametrize("words", [["run"], ["run", "--solver", "z3"], ["check"], []])
def test_ctrl_c_ends_the_process_quietly(words, tmp_path):
    (tmp_path / "hard.kb").write_text(HARD + "?- some." * bool(words))
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(
        [*COMMAND, *words, tmp_path / "hard.kb", "--verbose"],
        cwd=ROOT,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        **pipes,
    ) as process:
        assert process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130
        assert b"Traceback" not in process.stderr.read()


def test_fit_then_each(tmp_path):
    (model := tmp_path / "model.kb").write_text("? :: rain.  % a comment\n0.9 :: wet | rain.\n?- wet.")
    (table := tmp_path / "days.csv").write_text("rain\n" + "yes\nno\n" * 50)
    fitted = command("fit", model, table, "--confidence", "0.9").stdout
    assert "% a comment" in fitted and "50 of 100" in fitted
    model.write_text(fitted)
    done = command("run", model, "--each", table)
    assert done.stdout.splitlines()[:3] == ["rain,lower,upper,status", "yes,0.9,0.9,exact", "no,0.0,1.0,exact"]
    assert command("run", model, "--each", table, "--json").returncode == 2


def test_convert_and_widen(tmp_path):
    (program := tmp_path / "wet.pl").write_text("0.3::rain.\nwet :- rain.\nquery(wet).")
    (tmp_path / "wet.kb").write_text(command("convert", program).stdout)
    (answer,) = objects(command("run", tmp_path / "wet.kb", "--json", "--widen", "10%"))
    assert (answer["lower_exact"], answer["upper_exact"]) == ("27/100", "33/100")


def test_a_report_follows_the_evidence_and_keeps_names_as_text(tmp_path):
    name = "'<img src=x>'"
    evidence = ["-e", f"bird({name})", "-e", f"penguin({name})", "-q", f"flies({name})"]
    assert command("run", BIRDS, *evidence, "--report", tmp_path / "out.html").returncode == 0
    page = ElementTree.fromstring((tmp_path / "out.html").read_text("utf-8"))
    assert not {"img", "script", "link"} & {each.tag for each in page.iter()}
    rows = [[cell.text for cell in row[:2]] for row in page.iter("tr")]
    assert [f"Given: bird({name}); penguin({name})."] in rows
    start = rows.index([f"+ bird({name})", "0.9 to 0.95"])
    assert rows[start - 1 : start + 2 : 2] == [["no evidence", "0 to 1"], [f"+ penguin({name})", "0 to 0.05"]]
    assert command("run", BIRDS, "--report", tmp_path / "model.kb").returncode == 2


def test_an_option_of_run_points_there():
    assert "-q is an option of `reasoner run" in command(BIRDS, "-q", "flies(opus)").stderr
