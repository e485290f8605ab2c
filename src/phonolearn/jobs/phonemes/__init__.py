"""Group the sounds of a word list into phonemes, and find the processes.

Example: phonolearn phonemes words.csv --pairs "l r, p b"
"""
