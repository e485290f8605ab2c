"""Learning ordered processes, morphemes and underlying forms. Start at `learning.analyse`."""
