"""What learners learn, and `predict` applies. There is a type of model for each kind of data."""
