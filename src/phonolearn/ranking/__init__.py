"""Strict rankings and Harmonic Grammar: ERCs, demotion, the basis, programs and typologies."""
