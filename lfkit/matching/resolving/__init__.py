"""The last step: from the pairs' odds to matches and clusters."""
