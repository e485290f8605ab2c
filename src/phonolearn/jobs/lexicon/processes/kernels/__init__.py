"""The compiled loops of the search for processes. Costs are whole hundredths of a nat."""
