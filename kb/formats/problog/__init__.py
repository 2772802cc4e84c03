"""ProbLog programs without function symbols.

`terms` reads Prolog's syntax, `goals` and `arithmetic` translate bodies, and `translation` clauses. `program` does what
needs all the files at once, with `bindings`, `order`, `dependencies` and `requests`. Start at `program`.
"""

from kb.formats.problog.program import link, parse

__all__ = ["link", "parse"]
