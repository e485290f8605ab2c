"""Learning weights from observed minus expected violations: in a batch, or by the delta rule."""
