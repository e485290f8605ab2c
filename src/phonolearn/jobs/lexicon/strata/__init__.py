"""Strata of weighted constraints for a cascade. Start at `learning.constraints_for`."""
