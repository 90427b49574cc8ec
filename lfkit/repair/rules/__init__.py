"""The rules that propose fixes."""
