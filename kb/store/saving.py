"""Writing a knowledge base as a file that loads to the same answers."""

from __future__ import annotations

import os
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from kb.analysis.kinds import CRISP
from kb.errors import InputError
from kb.language.printer import show, show_predicate, show_statement
from kb.language.syntax import Atom, Evidence, atoms
from kb.store.base import KnowledgeBase


def _header(body: bytes) -> bytes:
    """The checksum shows later whether the file has been edited."""
    return f"% Saved by reasoner, format 1, checksum {zlib.crc32(body):08x}.\n".encode()


def lines(base: KnowledgeBase) -> Iterator[str]:
    for statement, _, _ in base:
        observed = statement.formula if type(statement) is Evidence else None
        if type(observed) is Atom and base.program.kinds[observed.predicate] == CRISP:
            yield f"assert {show(observed)}, true."  # the atom alone would be read as a fact
        else:
            yield show_statement(statement)
    # A predicate that has lost its last fact can still be asked about.
    in_use = {*base.program.predicates, *base.facts.relations}
    in_use.update(atom.predicate for atom in atoms(tuple(base.observations)))
    for name, arity in sorted(base.named - in_use):
        yield f"{show(Atom(name, (0,) * arity))} :- false.  % {show_predicate((name, arity))} has no facts"


def save(base: KnowledgeBase, path: str | os.PathLike[str]) -> Path | None:
    """Replace the file in one step. If it was written or edited by hand, returns the path of a backup."""
    try:
        target, backup = Path(os.path.realpath(path)), None
        if target.suffix.lower() in (".cl", ".clq") or (target.exists() and not target.is_file()):
            raise InputError(f"cannot save to {path}", hint="give the name of a .kb file")
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".saving-") as folder:
            draft = Path(folder, "draft")
            body = "".join(f"{line}\n" for line in lines(base)).encode()
            with draft.open("wb") as file:
                file.write(_header(body) + body)
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                shutil.copymode(target, draft)
                if (old := target.read_bytes()) and not old.startswith(_header(old.partition(b"\n")[2])):
                    backup = next(each for n in count(1) if not (each := Path(f"{target}.{n}.bak")).exists())
                    shutil.copy2(target, backup)
            draft.replace(target)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot save to {path}: {getattr(error, 'strerror', error)}") from None
    return backup
