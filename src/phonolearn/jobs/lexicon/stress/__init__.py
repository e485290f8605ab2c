"""Predictable stress in paradigms: a stratum assigns it, and no morpheme stores it."""
