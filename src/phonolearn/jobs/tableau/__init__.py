"""Evaluate inputs under a grammar's ranking or weights, and show the tableaux.

Example: phonolearn tableau inputs.txt --grammar grammar.toml --tables tableaux.docx
"""
