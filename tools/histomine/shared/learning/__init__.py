"""Learning a score from many features, and validating the way it was learned.

Variables are rows and patients are columns. Nothing here knows what kind of outcome is predicted.
"""
