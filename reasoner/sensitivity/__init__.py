"""What an answer depends on most: `slopes` of the bounds, `importance` of events, and `cut_sets`.

Each works on a Problem, and reads what it can from derivatives of the compiled form. Start at `derivatives`.
"""
