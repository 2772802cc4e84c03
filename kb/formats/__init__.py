"""One reader for each kind of file. Start at `loader`."""
