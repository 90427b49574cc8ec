"""The columns that have a role, and those in which lfkit keeps what it has found about a record."""

LABEL, TABLE, TYPE, POPULARITY = "label", "table", "type", "popularity"

OWN = "lfkit:"
ID, ROW = f"{OWN}id", f"{OWN}row"
KEYS = f"{OWN}keys"  # the `label_keys` that the record goes by
KEY = f"{OWN}key"  # one of them
FULL_LABEL = f"{OWN}full label"  # with its qualifier
IN_ORDER = f"{OWN}in order"  # a row's label, turned round if it was written as "Curie, Marie"
IS_KNOWN = f"{OWN}is known"  # whether an instance has a row's very label
LISTED_IN = f"{OWN}listed in"  # the tables that have a row's label, as words
VARIANTS = f"{OWN}variants"  # how many other labels may be forms of this one
RANK = f"{OWN}rank"  # one over an instance's place among its namesakes, by popularity
PHI = [f"{OWN}phi {at}" for at in range(8)]  # the vector of a row's table, with eight bytes in a column
WRITTEN = f"{OWN}written "  # before a property's name: a cell with a value that can't be read, for the output
IMPLIED = f"{OWN}implied "  # before a property's name: the values that a row's table implies
