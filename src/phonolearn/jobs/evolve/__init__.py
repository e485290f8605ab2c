"""Evolve constraints that tell two word lists apart.

Example: phonolearn evolve legal.txt illegal.txt --runs 20 --plot curves.png
"""
