"""What outlasts a run: the last plan and the marks, and the ways to query them."""
