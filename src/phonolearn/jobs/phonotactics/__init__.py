"""Learn a weighted grammar from legal words alone.

Example: phonolearn phonotactics words.txt --save model.json
"""
