"""Computed facts that a reviewer should not miss. See spec/notices.md."""
