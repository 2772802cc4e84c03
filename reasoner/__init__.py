"""Exact, tight probability bounds from facts, rules and weighted conditionals."""

from kb.deadline import Cancelled
from kb.errors import InputError
from reasoner.answer import Answer, Citation
from reasoner.api import Reasoner

__all__ = ["Answer", "Cancelled", "Citation", "InputError", "Reasoner"]
