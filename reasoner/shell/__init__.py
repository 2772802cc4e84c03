"""The shell. Start at `session`, which does the work; `terminal` and `piped` only read input and show output."""
