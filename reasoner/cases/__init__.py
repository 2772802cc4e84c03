"""Tables of cases. Start at `columns`, which reads each row as literals of the model.

`each` answers a query for every row and `sheet` writes these answers as CSV. `fitting` fills in the weights `?` from
the counts of `counting`, once `identification` has shown that a chance rule's weight is a frequency.
"""
