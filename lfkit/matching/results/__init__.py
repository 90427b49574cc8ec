"""What a user gets: frames, fused records and explanations."""
