"""Moreton's constraint induction: subtree constraints, with the delta rule as fitness."""
