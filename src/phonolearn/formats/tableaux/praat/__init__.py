"""Praat's text files: `is_praat`, `read_praat` and `praat_files`."""

from phonolearn.formats.tableaux.praat.reading import is_praat, read_praat
from phonolearn.formats.tableaux.praat.writing import praat_files

__all__ = ["is_praat", "praat_files", "read_praat"]
