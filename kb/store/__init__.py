"""The knowledge base, its changes, and what each change touches. Start at `base`."""
