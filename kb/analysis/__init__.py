"""What the statements tell before any query: kinds, sorts, templates and symmetry. Start at `program`."""
