"""Normalising and comparing values."""
