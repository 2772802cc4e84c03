"""From a query to the ground Problem of all that is relevant to it. Start at `relevance`."""
