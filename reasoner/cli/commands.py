"""The options of each command, and what it does."""

import argparse
import gc
import io
import json
import os
import sys
from collections.abc import Iterator, Sequence

from kb.errors import InputError
from kb.language.syntax import Clause
from reasoner.api import SOLVERS, Reasoner, as_query
from reasoner.cli.interrupts import INTERRUPTED, stay_on_interrupt
from reasoner.modes import MODES
from reasoner.outcome import BAD_INPUT, NO_ANSWER, OK
from reasoner.results.answer import Answer, exit_status
from reasoner.results.lines import paragraph, plain
from reasoner.version import VERSION

COMMANDS = """commands:
  reasoner [FILE...]       the shell
  reasoner run FILE...     answer the queries in files; see `reasoner run --help`
  reasoner check FILE...   find conflicts and likely mistakes"""


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    command = words.pop(0) if words[:1] in (["run"], ["check"]) else ""
    options = _parser(command).parse_intermixed_args(words)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace", write_through=stream is sys.stderr)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # on matrices this small, threads mostly wait for each other
    gc.set_threshold(500_000, 20, 100)  # most of what is allocated stays in use
    if options.verbose:
        import logging

        logging.basicConfig(format="%(message)s")
        logging.getLogger("reasoner").setLevel(logging.DEBUG)
    try:
        reasoner = Reasoner(timeout=options.timeout, solver=options.solver, widen=options.widen)
        reasoner.slips.warn = _warn
        status = {"run": _run, "check": _check, "": _shell}[command](reasoner, options)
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
    print(plain(paragraph(f"warning: {text}", indent=0)), file=sys.stderr)


def _parser(command: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        f"reasoner {command}".strip(),
        description="Exact, tight probability bounds from facts, rules and weighted conditionals.",
        epilog=None if command else COMMANDS,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("files", metavar="FILE", nargs="+" if command else "*", help="a knowledge base (.kb, .cl or .clq)")
    if command == "run":
        add("-e", dest="evidence", action="append", default=[], help="assert this first")
        add("-q", dest="queries", metavar="QUERY", action="append", default=[], help="ask this last")
        add("--why", action="store_true", help="explain each answer")
    if command != "check":
        add("--mode", choices=[*MODES, "all"], default="bounds", help="how much to presume (default: bounds)")
    if command:
        add("--json", action="store_true", help="print one JSON object a line")
    add("--widen", metavar="AMOUNT", default=0, help="widen every weight, by 0.01 or by 10%%")
    add("--timeout", metavar="SECONDS", type=float, default=60, help="for each answer (default: 60)")
    add("--solver", choices=SOLVERS, default="auto", help="z3 solves every linear program with z3")
    add("--verbose", action="store_true", help="show each stage of the work, with its size and time")
    add("--version", action="version", version=f"reasoner {VERSION}")
    return parser


def _run(reasoner: Reasoner, options: argparse.Namespace) -> int:
    statuses: set[int] = set()

    def answer(query: Clause) -> None:
        statuses.add(OK)
        for answers, text in (_json if options.json else _text)(reasoner, query, options):
            sys.stdout.write(text + "\n")
            statuses.add(exit_status(answers))
        sys.stdout.flush()

    queries = [as_query(text) for text in options.queries]
    reasoner.load(*options.files, evidence=options.evidence, on_query=answer, queries=queries)
    if not statuses:
        print("reasoner: nothing was asked; add `?- query.` to a file, or use -q", file=sys.stderr)
    return max(statuses, default=OK)


def _text(reasoner: Reasoner, query: Clause, options: argparse.Namespace) -> Iterator[tuple[list[Answer], str]]:
    from reasoner.shell.queries import query_lines

    for answers, lines in query_lines(reasoner, query, options.mode, why=options.why):
        yield answers, plain(lines)


def _json(reasoner: Reasoner, query: Clause, options: argparse.Namespace) -> Iterator[tuple[list[Answer], str]]:
    endings: dict[tuple[int, ...], tuple[Answer, str]] = {}  # like instances share all but their query

    def encoded(answer: Answer) -> str:
        if options.why:
            return json.dumps(reasoner.why(answer, brief=True).as_json())
        if (key := tuple(map(id, answer[1:]))) not in endings:
            endings[key] = answer, json.dumps(answer._replace(query="").as_json()).removeprefix('{"query": ""')
        return f'{{"query": {json.dumps(answer.query)}{endings[key][1]}'

    for answers in reasoner.answers(query, MODES if options.mode == "all" else [options.mode]):
        yield answers, "\n".join(map(encoded, answers))


def _check(reasoner: Reasoner, options: argparse.Namespace) -> int:
    reasoner.slips.warn = lambda text: None  # the report has them
    reasoner.load(*options.files)
    report = reasoner.check()
    print(json.dumps(report.as_json()) if options.json else report)
    return OK if report.status == "consistent" else NO_ANSWER


def _shell(reasoner: Reasoner, options: argparse.Namespace) -> int:
    if sys.stdin and sys.stdin.isatty() and sys.stdout.isatty():
        from reasoner.shell.terminal import Terminal

        terminal = Terminal(reasoner, options.mode)
        stay_on_interrupt()
        return terminal.run(options.files)
    from reasoner.shell.piped import run_piped

    return run_piped(reasoner, options.files, options.mode)
