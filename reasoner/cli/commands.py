"""What each command does, and the exit status."""

import argparse
import io
import json
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from kb.collector import paused_collector
from kb.errors import InputError, printable
from kb.formats.loader import including
from kb.formats.registry import Context
from kb.language.syntax import Clause
from kb.store.journal import read
from reasoner.api import Reasoner
from reasoner.cli.interrupts import INTERRUPTED, stay_on_interrupt
from reasoner.cli.options import parsed
from reasoner.cli.running import run
from reasoner.outcome import BAD_INPUT, NO_ANSWER, OK


def main(argv: Sequence[str] | None = None) -> int:
    command, options = parsed(sys.argv[1:] if argv is None else argv)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace", write_through=stream is sys.stderr)
            if stream is sys.stdout and (command in ("convert", "fit") or options.each):  # a file to be read back
                stream.reconfigure(encoding="utf-8")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # on matrices this small, threads mostly wait for each other
    if options.verbose:
        import logging

        logging.basicConfig(format="%(message)s")
        logging.getLogger("reasoner").setLevel(logging.DEBUG)
    try:
        reasoner = Reasoner(
            timeout=options.timeout, solver=options.solver, widen=options.widen, mission_time=options.mission_time
        )
        reasoner.slips.warn = _warn
        status = ACTIONS[command](reasoner, options)
        sys.stdout.flush()
    except InputError as error:
        print(error, file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        return INTERRUPTED
    except MemoryError:
        print("reasoner: out of memory", file=sys.stderr)
        return NO_ANSWER
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the flush at exit fails again
        if not isinstance(error, BrokenPipeError):
            print(f"reasoner: {error.strerror}", file=sys.stderr)
        return NO_ANSWER
    return status


def _warn(text: str) -> None:
    print("warning:", "\n  ".join(map(printable, text.split("\n"))), file=sys.stderr)


def _check(reasoner: Reasoner, options: argparse.Namespace) -> int:
    reasoner.slips.warn = lambda text: None  # the report has them
    reasoner.load(*options.files)
    report = reasoner.check()
    print(json.dumps(report.as_json()) if options.json else report)
    return OK if report.status == "consistent" else NO_ANSWER


def _convert(reasoner: Reasoner, options: argparse.Namespace) -> int:
    from kb.formats.convert import translation

    context, remarks = Context(mission_time=reasoner.journal.mission_time), list[tuple[Clause, str]]()
    with paused_collector():
        clauses = read(including(options.files), set(), reasoner.base.deadline, context, remarks)
    sys.stdout.writelines(f"{line}\n" for line in translation(clauses))
    reasoner.slips.tell(remarks)
    return OK


def _fit(reasoner: Reasoner, options: argparse.Namespace) -> int:
    reasoner.load(options.model)
    found = reasoner.fit(options.table, options.confidence)
    if list(found.texts) != [str(Path(options.model))]:
        raise InputError("a weight `?` stands in an included file", hint="fit that file, or move the statement")
    sys.stdout.write(str(found))
    return OK


def _shell(reasoner: Reasoner, options: argparse.Namespace) -> int:
    if sys.stdin and sys.stdin.isatty() and sys.stdout.isatty():
        from reasoner.shell.terminal import Terminal

        terminal = Terminal(reasoner, options.mode)
        stay_on_interrupt()
        return terminal.run(options.files)
    from reasoner.shell.piped import run_piped

    return run_piped(reasoner, options.files, options.mode)


ACTIONS = {"run": run, "check": _check, "convert": _convert, "fit": _fit, "": _shell}
