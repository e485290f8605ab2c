"""Other programs' tableau files."""
