"""Relations between two names: sentences, their features, rules, and the end model."""
