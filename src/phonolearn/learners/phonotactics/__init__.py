"""A MaxEnt distribution over all strings, and its constraints, from legal words alone."""
