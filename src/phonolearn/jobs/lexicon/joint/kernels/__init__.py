"""The compiled inner loops of the joint learner."""
