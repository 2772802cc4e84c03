"""Inheritance with exceptions, by lexicographic entailment. Start at `lexicographic`."""
