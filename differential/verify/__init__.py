"""The checks on every run."""
