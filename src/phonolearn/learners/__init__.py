"""The objective, its optimiser, and the learners built on them."""
