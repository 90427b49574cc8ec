"""The third step: how alike the two records of each pair are."""
