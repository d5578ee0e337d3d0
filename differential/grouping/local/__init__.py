"""The `local` grouper: no model and no network. See spec/grouping.md."""

from differential.grouping.local.grouper import group_locally

__all__ = ["group_locally"]
