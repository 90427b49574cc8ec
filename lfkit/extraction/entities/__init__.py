"""Names in texts: tokens, candidate spans, their cues and features, rules, and the end model."""
