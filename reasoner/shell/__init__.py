"""The shell. `session` does the work; `terminal` and `piped` only read input and show output."""

import sys
from collections.abc import Sequence

from reasoner.api import Reasoner


def run_shell(reasoner: Reasoner, files: Sequence[str], mode: str) -> int:
    if sys.stdin and sys.stdin.isatty() and sys.stdout.isatty():
        from reasoner.shell.terminal import Terminal

        return Terminal(reasoner, mode).run(files)
    from reasoner.shell.piped import run_piped

    return run_piped(reasoner, files, mode)
