"""The only code that knows pygit2 or runs git."""
