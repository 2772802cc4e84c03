"""Exact, tight probability bounds from facts, rules and weighted conditionals."""

from kb.deadline import Cancelled
from kb.errors import InputError
from reasoner.api import Reasoner
from reasoner.results.answer import Answer, Citation

__all__ = ["Answer", "Cancelled", "Citation", "InputError", "Reasoner"]
