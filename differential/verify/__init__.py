"""The checks on every run. `proofs` replays each proof against the blobs, and `plan` checks that the plan is whole.

The checks of `sites` and `blocks` share the parser and the language definitions with the code that finds evidence.
Those of `raw` share nothing, so they catch a bug in the lexer too. See adrs/0003-proofs.md.

Each condition needs a forged proof in tests/verify that it alone rejects. `python -m bench.mutation` finds any without.
"""
