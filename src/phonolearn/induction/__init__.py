"""Growing a grammar, a constraint at a time."""
