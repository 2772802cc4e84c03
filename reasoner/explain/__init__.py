"""Why an answer is what it is, what is wrong with a knowledge base, and what to observe next. Start at `why`."""
