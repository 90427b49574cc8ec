"""Snorkel's and recordlinkage's shapes."""
