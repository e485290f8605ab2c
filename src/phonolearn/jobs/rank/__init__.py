"""Find a strict ranking, and the arguments for it.

Example: phonolearn rank tableaux.txt --report report.html
"""
