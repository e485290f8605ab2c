"""Learn a stress grammar from words with stress marks.

Example: phonolearn stress words.txt --save model.json
"""
