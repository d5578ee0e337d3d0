"""The checks on every run. `proofs` replays each proof against the blobs, and `plan` checks that the plan is whole.

This package shares nothing with the code that finds evidence but the parser and the language definitions.
"""
