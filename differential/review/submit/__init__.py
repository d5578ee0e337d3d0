"""Posting a review on its pull request, and reading back what is there."""
