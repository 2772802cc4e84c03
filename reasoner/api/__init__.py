"""The Python interface, over which the command line and the shell are thin layers. Start at `reasoning`."""

from reasoner.api.arguments import InputWarning, as_query, check_choice
from reasoner.api.reasoning import SOLVERS, Reasoner

__all__ = ["SOLVERS", "InputWarning", "Reasoner", "as_query", "check_choice"]
