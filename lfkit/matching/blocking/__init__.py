"""The second step: the few pairs, out of all, that are worth comparing."""
