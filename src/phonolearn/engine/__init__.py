"""GEN, candidate lattices, and exact sums over them."""
