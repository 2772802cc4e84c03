"""Ending the process at Ctrl-C, whatever it is doing.

Python runs a signal's handler only between bytecodes, and an exception raised there can be swallowed by a solver's
callback or a destructor. So nothing is raised, and a second thread, woken through a pipe, does not wait for a solver.
"""

import os
import signal
import sys
import time
from _thread import start_new_thread
from contextlib import suppress

INTERRUPTED = 128 + signal.SIGINT
FLUSHING = 0.05  # seconds; the reader of the output may have stopped


def leave_on_interrupt() -> None:
    if signal.getsignal(signal.SIGINT) is not signal.default_int_handler:  # as in a background job
        return
    signal.signal(signal.SIGINT, _leave)
    if os.name == "posix":
        reading, writing = os.pipe()
        os.set_blocking(writing, False)
        signal.set_wakeup_fd(writing)
        start_new_thread(_watch, (reading,))


def stay_on_interrupt() -> None:
    """For the prompt, where Ctrl-C cancels only the running work."""
    if signal.getsignal(signal.SIGINT) is _leave:
        signal.set_wakeup_fd(-1)
        signal.signal(signal.SIGINT, signal.default_int_handler)


def _watch(pipe: int) -> None:
    while signal.SIGINT not in os.read(pipe, 64):
        pass
    _leave()


def _leave(*_: object) -> None:
    start_new_thread(_flush, ())
    time.sleep(FLUSHING)
    os._exit(INTERRUPTED)


def _flush() -> None:
    with suppress(OSError, ValueError, AttributeError):
        sys.stdout.flush()
