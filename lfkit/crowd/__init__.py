"""Questions, the answer log, and who answers."""
