"""Run a learner over seeds, conditions and settings, into one tidy table.

Example: phonolearn sweep sweep.toml --out results.csv
"""
