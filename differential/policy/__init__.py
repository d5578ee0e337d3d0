"""What a path and the target's rules say of a file: its role, and whether it is generated or held."""
