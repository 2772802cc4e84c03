"""Reading files in every format, as syntax trees whose places point into the original file.

Start at `loader`, which follows includes through the table in `registry`. `convert` prints a translation.
"""
