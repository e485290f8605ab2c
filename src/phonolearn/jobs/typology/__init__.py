"""List every language that the constraints allow.

Example: phonolearn typology tableaux.txt --attested languages.csv --report report.html
"""
