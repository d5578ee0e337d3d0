"""Hashing, sketching and ranking of token lists. It knows nothing of diffs."""
