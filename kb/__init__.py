"""What is known. From text to a ground Problem: `language`, `formats`, `analysis`, `datalog`, `grounding`, `ground`.

`store` holds the state and its changes. The modules beside this one serve them all.
Start at `ground.problem`, which is what they all lead to.
"""
