"""What is known: syntax, predicate kinds, Datalog, evidence and grounding."""
