"""Cut a changed file into sites, and find the edits that each makes."""
