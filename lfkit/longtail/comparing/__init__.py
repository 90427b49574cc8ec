"""The candidate pairs, their features and their score."""
