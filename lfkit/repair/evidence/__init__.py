"""What a table and its master data show about each cell."""
