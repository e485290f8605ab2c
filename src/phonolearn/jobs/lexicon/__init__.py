"""Learn morphemes, underlying forms and a weighted grammar from paradigms.

Example: phonolearn lexicon words.xlsx --save-grammar grammar.toml
"""
