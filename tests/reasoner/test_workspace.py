"""Stopping the solvers, and keeping them apart from a host program."""

import decimal
import signal
import threading
import time

import highspy
import numpy as np
import pytest
import z3

from benchmarks import families
from kb.deadline import Cancelled, Deadline, OutOfTime
from kb.ground.problem import Problem
from reasoner import Reasoner
from reasoner.native import stoppable
from reasoner.workspace import Workspace
from tests.support import interval, result

PIGEONS = """
pigeon(P) :- between(0, 20, P).  hole(H) :- between(1, 20, H).
one_of { sits(P, H) : hole(H) } :- pigeon(P).
1 :: not (sits(P, H), sits(Q, H)) :- pigeon(P), pigeon(Q), P < Q, hole(H).
0.3 :: easy.
"""


def test_a_deadline_counts_steps():
    deadline, done = Deadline(), 0
    with pytest.raises(OutOfTime), deadline.within_steps(5), deadline.within_steps(50):
        while True:
            deadline.check()
            done += 1
    deadline.check()
    assert done == 5


def test_a_native_call_is_stopped_by_cancelling():
    deadline, stopped = Deadline(), threading.Event()

    def call():
        deadline.cancelled = True
        stopped.wait()

    with pytest.raises(Cancelled):
        stoppable(call, stopped.set, deadline)
    assert stopped.is_set()


def test_only_the_followed_problem_reports_progress():
    workspace, problem = Workspace(), Problem(((), ()), (), (), 1, 1)
    with workspace.following(problem) as progress:
        workspace.progress(problem._replace()).enclose(*interval("0.4", "0.5"))
        workspace.progress(problem).enclose(*interval("0.1", "0.9"))
    assert (progress.lower, progress.upper, workspace.watched) == (*interval("0.1", "0.9"), None)


@pytest.mark.skipif(not hasattr(signal, "pthread_kill"), reason="needs POSIX signals")
def test_ctrl_c_inside_z3_is_raised_and_leaves_the_reasoner_usable(monkeypatch):
    if threading.current_thread() is not threading.main_thread():
        pytest.skip("signals reach only the main thread")
    reasoner, decide, main = Reasoner.from_text(PIGEONS), Workspace.decide, threading.get_ident()

    def press():
        time.sleep(0.05)
        signal.pthread_kill(main, signal.SIGINT)

    def interrupted(workspace, check):
        monkeypatch.setattr(Workspace, "decide", decide)
        threading.Thread(target=press).start()
        return decide(workspace, check)

    monkeypatch.setattr(Workspace, "decide", interrupted)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            reasoner.ask("sits(0, 1)")
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    finally:
        signal.signal(signal.SIGINT, previous)
    assert result(reasoner.ask("easy")) == interval("0.3")


def answers():
    *statements, query = families.text("dense", 24).splitlines()
    small = Reasoner.from_text("1e-400 :: a. 0.3 :: b | a. usually :: c | d. usually :: not c | d, e.")
    found = [Reasoner.from_text("\n".join(statements)).ask(query), small.ask("b"), small.ask("a, b", "maxent")]
    return [(each.status, each.lower, each.upper) for each in [*found, small.ask("c | d, e", "inherit")]]


def test_the_settings_of_a_host_change_nothing_and_are_left_as_they_were():
    wanted = answers()
    strict = decimal.Context(prec=2, Emin=-5, Emax=5, traps=[decimal.Inexact, decimal.FloatOperation])
    z3.set_param(timeout=1, rlimit=1, model=False)
    try:
        with np.errstate(all="raise"), decimal.localcontext(strict):
            assert answers() == wanted
            assert set(np.geterr().values()) == {"raise"} and z3.get_param("rlimit") == "1"
    finally:
        z3.reset_params()
    model = highspy.Highs()
    model.setOptionValue("output_flag", False)
    model.setOptionValue("threads", 3)
    model.addVar(0, 1)
    assert model.run() == highspy.HighsStatus.kOk
    model.resetGlobalScheduler(True)
