"""The rules of reviewing, for every front end, and what outlasts a run: the last plan, marks and comments."""
