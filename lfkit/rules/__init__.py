"""Labeling functions, the conditions they are written with, and their votes."""
