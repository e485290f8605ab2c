"""List the examples, or copy one out to edit.

Example: phonolearn examples problem-set
"""
