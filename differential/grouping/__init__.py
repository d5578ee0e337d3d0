"""From shape classes to ordered groups."""
