"""Translate tableaux between formats.

Example: phonolearn convert tableaux.txt tableaux.OTGrammar
"""
