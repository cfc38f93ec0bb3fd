"""Survival mathematics. Variables are rows and patients are columns."""
