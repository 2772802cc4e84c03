"""Fault trees in the Open-PSA Model Exchange Format.

`document` reads a file's XML, `model` gathers the definitions of all files and resolves their names, `expressions`
computes probabilities, `common_cause` expands groups, and `translation` writes the statements. Start at the last.
"""

from kb.formats.openpsa.document import parse
from kb.formats.openpsa.translation import link

__all__ = ["link", "parse"]
