"""Writing a knowledge base as a file that loads to the same answers."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from kb.analysis.kinds import CRISP
from kb.analysis.prolog import COMMANDS, RESERVED
from kb.errors import InputError
from kb.formats.registry import NATIVE, format_of
from kb.language.printer import show, show_statement
from kb.language.syntax import TRUE, Atom, Declaration, Evidence, Rule
from kb.store.base import KnowledgeBase
from kb.store.migration import header, is_unedited


def lines(base: KnowledgeBase) -> Iterator[str]:
    for statement, _, _ in base:
        observed = statement.formula if type(statement) is Evidence else None
        if type(observed) is Atom and base.program.kinds[observed.predicate] == CRISP:
            yield f"assert {show(observed)}, true."  # the atom alone would be read as a fact
        elif type(statement) is Rule and statement.body == TRUE:
            yield f"{show(statement)} :- true."  # as a fact, a named variable would look like a slip
        else:
            yield show_statement(statement)
    # A predicate that has lost its last fact can still be asked about, and one of the user's stays theirs.
    program, with_facts = base.program, base.facts.relations.keys()
    in_use = program.predicates.union(with_facts, base.observations.predicates)
    emptied = (base.named - in_use - RESERVED) | {
        each for each in base.ever_stated - with_facts if each not in program.kinds
    }
    for predicate in sorted((emptied | (COMMANDS & with_facts)) - program.may_be_empty - program.rules.keys()):
        yield show_statement(Declaration("dynamic", (predicate,)))


def save(base: KnowledgeBase, path: str | os.PathLike[str]) -> Path | None:
    """Replace the file in one step. If it was written or edited by hand, returns the path of a backup."""
    try:
        target, backup = Path(os.path.realpath(path)), None
        if format_of(target) is not NATIVE or (target.exists() and not target.is_file()):
            raise InputError(f"cannot save to {path}", hint="give the name of a .kb file")
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".saving-") as folder:
            draft = Path(folder, "draft")
            body = "".join(f"{line}\n" for line in lines(base))
            with draft.open("wb") as file:
                file.write((header(body) + body).encode())
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                shutil.copymode(target, draft)
                if (old := target.read_bytes()) and not is_unedited(old.decode(errors="surrogateescape")):
                    backup = next(each for n in count(1) if not (each := Path(f"{target}.{n}.bak")).exists())
                    shutil.copy2(target, backup)
            draft.replace(target)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot save to {path}: {getattr(error, 'strerror', error)}") from None
    return backup
