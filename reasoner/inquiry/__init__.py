"""From a query to its answers: instances, grounding, caching and messages. Start at `answering`."""

from reasoner.inquiry.answering import Inquiry, as_answer

__all__ = ["Inquiry", "as_answer"]
