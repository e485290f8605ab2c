"""The constraint language: its trees, their notation, and how they match."""
