"""Paragraphs, tables, tableaux and plots as text, HTML, LaTeX and spreadsheets."""
