"""Apply a saved model to new items.

Example: phonolearn predict model.json new_words.tsv
"""
