"""Rerun a paper, with the published figures beside ours.

Example: phonolearn reproduce klamath
"""
