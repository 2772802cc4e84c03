"""The names of other tools' models, as our constants."""

import re
from collections import Counter
from collections.abc import Collection

from kb.language.syntax import Constant

WHOLE = re.compile(r"-?[0-9]{1,100}")


def predicate_names(names: Collection[str]) -> dict[str, str]:
    """Each in lower case, except those that would then clash."""
    uses = Counter(name.lower() for name in names)
    return {name: name.lower() if uses[name.lower()] == 1 else name for name in names}


def constants(names: Collection[str]) -> dict[str, Constant]:
    """Each in lower case and a whole number as a number, except those that would then clash."""
    plain: dict[str, Constant] = {name: int(name) if WHOLE.fullmatch(name) else name.lower() for name in names}
    uses = Counter(plain.values())
    return {name: value if uses[value] == 1 or str(value) == name else name for name, value in plain.items()}
