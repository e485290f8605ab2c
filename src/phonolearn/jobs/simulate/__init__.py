"""Learn from tableaux one error at a time, by the delta rule.

Example: phonolearn simulate tableaux.txt --framework stochastic-ot --plot curves.png
"""
