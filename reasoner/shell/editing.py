"""Help while typing: completion, highlighting and history."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from heapq import nsmallest
from pathlib import Path

from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter
from prompt_toolkit.document import Document
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.history import FileHistory
from prompt_toolkit.lexers import Lexer

from kb.analysis.symmetry import constants_of
from kb.language.formulas import is_number, is_quoted, is_variable
from kb.language.printer import show, show_predicate
from kb.language.tokens import TOKEN
from kb.store.base import KnowledgeBase
from reasoner.modes import MODES
from reasoner.shell.commands import COMMANDS
from reasoner.shell.reading import COMMAND

KEYWORDS = (
    *("assert", "retract", "observe", "not", "entails", "at_least"),
    *("usually", "one_of", "independent", "mass", "uncertain", "defined", "crisp"),
)
MOST_COMPLETIONS = 200


class ShellCompleter(Completer):
    def __init__(self, base: KnowledgeBase) -> None:
        self._base = base

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        text = document.text_before_cursor
        command = COMMAND.match(text)
        if command and command[1] in ("load", "save") and command.end(1) < len(text):
            yield from PathCompleter(expanduser=True).get_completions(
                Document(command[2].rpartition(" ")[2]), complete_event
            )
            return
        word = re.search(r"'[^']*$|\w*$" if text.count("'") % 2 else r"\w*$", text[-200:])[0]  # type: ignore[index]
        choices = self._choices(text, command)
        for choice in nsmallest(MOST_COMPLETIONS, (choice for choice in choices if choice.startswith(word))):
            yield Completion(choice, -len(word), display_meta=choices[choice])

    def _choices(self, text: str, command: re.Match[str] | None) -> dict[str, str]:
        """What may stand here, each with a description."""
        base = self._base
        if command and text.endswith(f":{command[1]}"):
            return {name: entry.action.__doc__ or "" for name, entry in COMMANDS.items()}
        if command and command[1] == "mode":
            return dict.fromkeys([*MODES, "all"], "")
        if re.search(r"(?<!assert)(?<!retract)(?<!not)(?<=[\w'])\([^()]*$", text):
            constants = constants_of(
                tuple(clause.statement for clause in base.program.clauses) + tuple(base.observations)
            )
            constants.update(value for each in base.facts.relations.values() for row in each.clauses for value in row)
            return {show(constant): "" for constant in constants if isinstance(constant, str)}
        opening = "" if command and command[1] == "listing" else "("
        return dict.fromkeys(() if command else KEYWORDS, "keyword") | {
            show(name) + opening * bool(arity): f"{base.program.kinds[name, arity]} {show_predicate((name, arity))}"
            for name, arity in base.predicates()
        }


class ShellLexer(Lexer):
    def lex_document(self, document: Document) -> Callable[[int], StyleAndTextTuples]:
        return lambda number: list(_fragments(document.lines[number]))


def _fragments(text: str) -> Iterator[tuple[str, str]]:
    start = 0
    if command := COMMAND.match(text):
        start = command.end(1)
        yield "class:command", text[:start]
    for found in TOKEN.finditer(text, start):
        token = found[1] or ""
        yield "class:note", found[0].removesuffix(token)
        kinds = {
            "keyword": token in (*KEYWORDS, "<-"),
            "variable": is_variable(token),
            "number": is_number(token),
            "quoted": is_quoted(token),
        }
        yield next((f"class:{kind}" for kind, applies in kinds.items() if applies), ""), token


class ForgivingHistory(FileHistory):
    """History across runs, in a file that only its owner can read; or for this run alone if that fails."""

    def __init__(self) -> None:
        if not os.path.isabs(state := os.environ.get("XDG_STATE_HOME", "")):
            state = os.path.expanduser("~/.local/state")
        self._path = Path(state, "reasoner", "history")
        super().__init__(self._path)

    def load_history_strings(self) -> Iterable[str]:
        with suppress(OSError):
            return list(super().load_history_strings())
        return []

    def store_string(self, string: str) -> None:
        with suppress(OSError, UnicodeError):
            for folder in reversed(self._path.parents):
                if not folder.exists():
                    folder.mkdir(mode=0o700)
            self._path.touch(mode=0o600)
            super().store_string(string)
