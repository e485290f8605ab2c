"""Batch MaxEnt on listed tableaux: the fit, and what can be said about it."""
