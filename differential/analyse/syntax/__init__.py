"""Parse a file, lex its changed lines, and answer questions about its tree."""
