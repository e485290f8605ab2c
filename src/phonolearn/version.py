"""The version, which saved models and reports record."""

__version__ = "0.2.0"
