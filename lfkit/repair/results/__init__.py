"""The changes, and the table that has them."""
