"""Show how words are segmented, and which segments a constraint matches.

Example: phonolearn inspect bad tʃaːnt --constraint "*[-son,+voice]#"
"""
