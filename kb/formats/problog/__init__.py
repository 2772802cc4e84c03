"""ProbLog programs without function symbols.

`terms` reads Prolog's syntax, `goals` and `arithmetic` translate bodies, and `translation` clauses. `program` does what
needs all the files at once. Start there.
"""

from kb.formats.problog.program import link, parse

__all__ = ["link", "parse"]
