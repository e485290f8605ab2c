"""Learning morphemes, underlying forms and constraints together, from bare paradigms."""
