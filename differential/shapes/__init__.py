"""From a change to shape classes: what is new, and the evidence for what is not."""
