"""`read_tableaux`: read once, to fit or simulate many times."""

from phonolearn.formats.tableaux.files import read_tableaux

__all__ = ["read_tableaux"]
