"""The rules, the known rows and the two matching steps."""
