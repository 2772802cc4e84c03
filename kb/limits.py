"""The sizes past which input is refused. docs/limits.md lists them."""

from typing import NamedTuple

from kb.errors import InputError, Place


class Limit(NamedTuple):
    most: int
    what: str

    def check(self, size: int, place: Place | None) -> None:
        if size > self.most:
            raise self.exceeded(place)

    def exceeded(self, place: Place | None) -> InputError:
        return InputError(f"this goes past the limit of {self.most:,} {self.what}", place)


FILE_SIZE = Limit(32_000_000, "bytes in one file")
TABLE_SIZE = Limit(256_000_000, "bytes in one table")
TABLE_FACTS = Limit(3_000_000, "facts from one table")
TRANSLATED = Limit(1_000_000, "statements in the translation of one model")
NESTING = Limit(200, "levels of nesting")
DIGITS = Limit(20_000, "digits in a number")
ALTERNATIVES = Limit(100_000, "alternatives in one body")
NEGATIONS = Limit(100, "negations that rest on one another")
RANGE = Limit(1_000_000, "numbers from one `between`")
COUNTING = Limit(100_000, "derived facts that recursive rules compute with arithmetic")
UNFOLDING = Limit(100_000, "instances of rules that compute from their head what their body asks for")
SORT_ROUNDS = Limit(1000, "rounds in which rules compute new constants from uncertain atoms; bound them by a test")
DERIVED_FACTS = Limit(2_000_000, "derived facts")
INSTANCES = Limit(500_000, "ground statements or instances for one query")
GATES = Limit(2_000_000, "connectives in the ground definitions for one query")
