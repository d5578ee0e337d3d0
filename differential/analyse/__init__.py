"""What can be learnt of one file alone: its syntax, and the edits made to it."""
