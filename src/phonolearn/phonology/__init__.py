"""Segments, features, their geometry, and syllables."""
