"""The shell on a terminal. Work runs on a second thread, so that this one can show progress and take Ctrl-C."""

import os
import signal
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial
from time import monotonic

from prompt_toolkit import PromptSession, print_formatted_text
from prompt_toolkit.auto_suggest import AutoSuggestFromHistory
from prompt_toolkit.formatted_text import FormattedText
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.styles import Style

from kb.deadline import Cancelled
from kb.errors import InputError, printable
from kb.numbers import number_text
from reasoner.api import Reasoner
from reasoner.outcome import OK, Progress
from reasoner.results.intervals import attained_text, interval_text
from reasoner.results.lines import Line, line
from reasoner.shell.commands import Quit, execute
from reasoner.shell.editing import ForgivingHistory, ShellCompleter, ShellLexer
from reasoner.shell.reading import is_complete
from reasoner.shell.session import Session
from reasoner.version import VERSION

PROGRESS_AFTER, TICK = 1.0, 0.05  # seconds
LINES_PER_TICK = 500
STYLES = {
    **dict.fromkeys(["prompt", "query", "heading"], "bold"),
    **dict.fromkeys(["number", "bar"], "ansicyan"),
    **dict.fromkeys(["keyword", "command"], "ansiblue bold"),
    **dict.fromkeys(["believed", "quoted"], "ansigreen"),
    **dict.fromkeys(["disbelieved", "variable"], "ansimagenta"),
    "retracted": "ansired bold",
    "error": "ansired",
    "warning": "ansiyellow",
    "note": "ansibrightblack",
}


class Terminal:
    def __init__(self, reasoner: Reasoner, mode: str) -> None:
        self._reasoner, self._unprinted = reasoner, deque[Line]()
        self._session = Session(reasoner, mode, self._unprinted.extend)
        self._style = Style.from_dict({} if os.environ.get("NO_COLOR") else STYLES)
        self._worker = ThreadPoolExecutor(1)
        self._prompt: PromptSession[str] = PromptSession(
            [("class:prompt", "?- ")],
            multiline=True,
            prompt_continuation="|  ",
            lexer=ShellLexer(),
            completer=ShellCompleter(reasoner.base),
            complete_while_typing=False,
            history=ForgivingHistory(),
            auto_suggest=AutoSuggestFromHistory(),
            bottom_toolbar=self._toolbar,
            key_bindings=_key_bindings(),
            style=self._style,
            reserve_space_for_menu=4,
        )

    def run(self, files: Sequence[str]) -> int:
        self._print([line(f"reasoner {VERSION}. Type a query, `assert` some evidence, or :help.", "note")])
        if files:
            self._work(partial(self._session.load, files))
        while True:
            try:
                self._work(partial(execute, self._session, self._prompt.prompt()))
            except KeyboardInterrupt:
                continue
            except (EOFError, Quit):
                return OK

    def _toolbar(self) -> str:
        mode, threshold = self._session.mode, number_text(self._session.threshold)
        widened = f" | widened by {widening}" if (widening := self._reasoner.base.widening).amount else ""
        evidence = self._reasoner.base.evidence_count()
        return f" mode: {mode} | evidence: {evidence:,} | threshold: {threshold}{widened} | :help"

    def _work(self, job: Callable[[], None]) -> None:
        reasoner, output, started = self._reasoner, self._prompt.output, monotonic()
        previous = signal.signal(signal.SIGINT, lambda *_: reasoner.cancel())
        future = self._worker.submit(job)
        try:
            while not wait([future], 0 if self._unprinted else TICK).done or self._unprinted:
                if reasoner.base.deadline.cancelled:
                    self._unprinted.clear()
                self._print([self._unprinted.popleft() for _ in range(min(LINES_PER_TICK, len(self._unprinted)))])
                if (elapsed := monotonic() - started) > PROGRESS_AFTER and not self._unprinted:
                    output.write(f"\r{progress_text(elapsed, self._session.progress)}"[: output.get_size().columns])
                    output.erase_end_of_line()
                    output.flush()
            future.result()
        except InputError as error:
            first, *rest = str(error).split("\n")
            self._print([line(first, "error"), *map(line, rest)])
        except Cancelled:
            self._print([line("cancelled", "warning")])
        except Quit:
            raise
        except Exception as error:  # noqa: BLE001 (a fault of ours must not cost users their session)
            self._print([line(f"internal error, please report it: {error!r}", "error")])
        finally:
            signal.signal(signal.SIGINT, previous)
            reasoner.resume()
            self._print([], clear=True)

    def _print(self, lines: Iterable[Line], clear: bool = False) -> None:
        fragments = [
            piece for each in lines for piece in (*((f"class:{s}", printable(text)) for s, text in each), ("", "\n"))
        ]
        output = self._prompt.output
        if fragments or clear:
            output.write_raw("\r")
            output.erase_end_of_line()
            print_formatted_text(FormattedText(fragments), style=self._style, end="", output=output)


def progress_text(seconds: float, progress: Progress | None) -> str:
    """The proved enclosure and the values attained, as they close in on the tight bounds."""
    known = ""
    if progress and progress.upper - progress.lower < 1:
        known += f"; inside {interval_text(progress.lower, progress.upper)}"
    if progress and (attained := progress.attained):
        known += f"; attained {attained_text(*attained)}"
    return f"working for {seconds:.0f} s{known}" + "; Ctrl-C cancels" * (len(known) < 45)


def _key_bindings() -> KeyBindings:
    bindings = KeyBindings()

    @bindings.add("enter")
    def _(event: KeyPressEvent) -> None:
        buffer = event.current_buffer
        if buffer.complete_state and buffer.complete_state.current_completion:
            buffer.complete_state = None
        elif is_complete(buffer.text) or buffer.text.endswith("\n"):  # an empty line gives up on finishing
            buffer.validate_and_handle()
        else:
            buffer.insert_text("\n")

    return bindings
