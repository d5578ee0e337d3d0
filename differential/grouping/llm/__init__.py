"""Grouping by a language model."""
