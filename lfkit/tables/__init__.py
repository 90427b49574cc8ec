"""Reading and writing tables, and the kinds of their columns."""
