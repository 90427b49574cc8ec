"""Kinds that know their values, such as addresses and the names of firms."""
