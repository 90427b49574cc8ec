"""The first step: what the tables' columns hold, and the records encoded by that."""
