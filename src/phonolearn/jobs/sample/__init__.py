"""Draw nonce words from a phonotactic model.

Example: phonolearn sample model.json --count 40 --length 5
"""
