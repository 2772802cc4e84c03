"""The one table of formats. A format's module is imported when a file first needs it."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from importlib import import_module
from pathlib import PurePath
from typing import NamedTuple

from kb.errors import Source
from kb.language.syntax import Clause


class Format(NamedTuple):
    module: str
    function: str = "parse"

    @property
    def parse(self) -> Callable[[Source], Iterable[Clause]]:
        return getattr(import_module(self.module), self.function)


NATIVE = Format("kb.language.parser")
FORMATS = {
    ".kb": NATIVE,
    ".cl": Format("kb.formats.infocf"),
    ".clq": Format("kb.formats.infocf"),
}


def format_of(path: str | os.PathLike[str]) -> Format:
    """A file with any other suffix is in our own language."""
    return FORMATS.get(PurePath(path).suffix.lower(), NATIVE)
