"""Fit MaxEnt weights to tableaux.

Example: phonolearn fit tableaux.txt --sd 10 --drop each
"""
