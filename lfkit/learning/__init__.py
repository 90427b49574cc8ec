"""Models that see votes, arrays and answers, never tables."""
