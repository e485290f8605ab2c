"""What learners learn from: paradigms, and tableaux with listed candidates."""
