"""Calls into native solvers that can be stopped.

Python runs a signal's handler only between bytecodes of the main thread. So a long native call goes to a
thread of its own, while the caller waits and watches the deadline. That also keeps HiGHS's scheduler,
which belongs to a thread, apart from a host program's.
"""

from __future__ import annotations

from _thread import allocate_lock, start_new_thread  # `Thread.start` waits for the thread, which doubles the cost
from collections.abc import Callable
from typing import TypeVar

from kb.deadline import Deadline, OutOfTime

Value = TypeVar("Value")

POLL = 0.02  # seconds
GRACE = 20  # polls; a call that is deaf for longer is left to end by itself


def stoppable(call: Callable[[], Value], stop: Callable[[], object], deadline: Deadline) -> Value:
    """`call` must release the GIL. If this raises, what the call works on must not be used again."""
    deadline.check()
    values: list[Value] = []
    errors: list[BaseException] = []
    running = allocate_lock()

    def run() -> None:
        try:
            values.append(call())
        except BaseException as error:  # noqa: BLE001 (raised again by the caller)
            errors.append(error)
        running.release()

    running.acquire()
    try:
        start_new_thread(run, ())
        while not running.acquire(timeout=POLL):
            if not deadline.remaining:
                deadline.check_cancelled()
                raise OutOfTime
    except BaseException:
        for _ in range(GRACE):
            stop()
            if values or errors or running.acquire(timeout=POLL):
                break
        raise
    if errors:
        raise errors.pop()
    return values.pop()
