"""The shell on input that is no terminal: the same commands, with plain text out."""

import io
import sys
from collections.abc import Iterable, Iterator, Sequence

from kb.errors import InputError
from reasoner.api import Reasoner
from reasoner.outcome import BAD_INPUT
from reasoner.results.lines import Line, plain
from reasoner.shell.commands import Quit, execute
from reasoner.shell.reading import COMMAND, is_complete
from reasoner.shell.session import Session


def run_piped(reasoner: Reasoner, files: Sequence[str], mode: str) -> int:
    session = Session(reasoner, mode, _print)
    if files:
        session.load(files)
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(encoding="utf-8", errors="surrogateescape")
    for text in _entries(sys.stdin or ()):
        try:
            execute(session, text)
        except InputError as error:
            print(error, file=sys.stderr)
            session.exit_status = BAD_INPUT
        except Quit:
            break
    return session.exit_status


def _print(lines: Iterable[Line]) -> None:
    if text := plain(lines):
        print(text, flush=True)


def _entries(stream: Iterable[str]) -> Iterator[str]:
    pending = ""
    for line in stream:
        if pending and COMMAND.match(line):
            yield pending
            pending = ""
        pending += line.removeprefix("\ufeff")
        if is_complete(pending.removesuffix("\n")):
            yield pending
            pending = ""
    yield pending
