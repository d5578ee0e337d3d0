"""What the reviewer has seen: marks, how they bear on a later version, and the plan of a later round."""
