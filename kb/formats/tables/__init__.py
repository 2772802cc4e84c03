"""Reading tables, of facts and of cases.

`frames.read_table` is the way in. `sheets` finds the layout of a CSV file, and `cells` the values.
"""
