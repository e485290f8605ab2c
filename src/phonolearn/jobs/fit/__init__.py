"""Fit MaxEnt weights to tableaux, or to inputs and outputs with a grammar.

Example: phonolearn fit tableaux.txt --sd 10 --drop each
"""
