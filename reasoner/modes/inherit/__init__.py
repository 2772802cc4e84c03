"""Inheritance with exceptions, by lexicographic entailment. Start at `solving`, then `lexicographic`."""
