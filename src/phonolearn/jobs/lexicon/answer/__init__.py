"""Solving bare paradigms, and writing the solution up as a student would."""
