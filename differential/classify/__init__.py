"""Find the proof for each line that can be skipped, and bucket the hunks into classes."""
