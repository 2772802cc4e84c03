"""Names that are one slip of the keyboard apart: Damerau-Levenshtein distance 1, or a difference of case."""

from collections.abc import Callable, Collection, Iterator
from string import ascii_lowercase

from kb.errors import nearest
from kb.language.syntax import Predicate

SHORTEST, LONGEST = 4, 60  # most shorter names are one letter away from another


def neighbour(name: str, known: Callable[[str], bool]) -> str | None:
    """A known name that this may be a slip for. Names that are numbered, as `b1` or `pump_a`, are no slips."""
    return next((each for each in _variants(name) if each != name and known(each)), None)


def neighbouring(predicate: Predicate, known: Collection[Predicate]) -> Predicate | None:
    """The same name with another arity, or else a name one slip away."""
    names = {each[0] for each in known if each != predicate}
    return _closest(
        predicate, known, predicate[0] if predicate[0] in names else neighbour(predicate[0], names.__contains__)
    )


def likely_meant(predicate: Predicate, known: Collection[Predicate]) -> Predicate | None:
    """A guess that reaches further, for a predicate that is known to be wrong."""
    return neighbouring(predicate, known) or _closest(
        predicate, known, nearest(predicate[0], (name for name, _ in known))
    )


def _closest(predicate: Predicate, known: Collection[Predicate], name: str | None) -> Predicate | None:
    named = sorted(each for each in known if each[0] == name and each != predicate)
    return min(named, key=lambda each: abs(each[1] - predicate[1]), default=None)


def _variants(name: str) -> Iterator[str]:
    yield from (name.lower(), name.capitalize(), name.upper())
    letters = sorted({*ascii_lowercase, "_", *filter(str.isalpha, name)})
    size = sum(map(str.isalpha, name))
    for at in range(len(name) + 1) if size >= SHORTEST - 1 and len(name) <= LONGEST else ():
        before, here, after = name[:at], name[at : at + 1], name[at + 1 :]
        label = not after[:1].isalpha() and (not before[-1:].isalpha() or here.isupper())  # a letter that stands alone
        if (here + after[:1]).isalpha():
            yield before + after[:1] + here + after[1:]
        if before[-1:].isalpha() or here.isalpha():
            yield from (before + letter + here + after for letter in letters)
        if size >= SHORTEST and here and not here.isdigit() and not label:
            yield from (before + letter + after for letter in ["", *letters])
