"""Shrinking a set while it keeps a property."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

Item = TypeVar("Item")


def shrink(items: list[Item], suffices: Callable[[list[Item]], bool], monotone: bool = True) -> list[Item]:
    """Drop items, in place, until no single one can go. If this is cut short, what is left still suffices.

    Runs of items go at once, so a small answer in a long list takes few tests. Earlier items are kept first.
    """
    size = None
    while size != len(items):
        size, undecided, run = len(items), len(items), max(1, len(items) // 2)
        while undecided:
            run = min(run, undecided)
            if suffices(items[: undecided - run] + items[undecided:]):
                del items[undecided - run : undecided]
                undecided, run = undecided - run, 2 * run
            elif run > 1:
                run //= 2
            else:
                undecided -= 1
        if monotone:
            break
    return items
