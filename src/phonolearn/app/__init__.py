"""Work in your browser, with no more commands to type.

Example: phonolearn app
"""
