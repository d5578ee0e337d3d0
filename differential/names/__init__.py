"""The one resolver of names: definitions, uses, callers and tests. See spec/names.md."""
