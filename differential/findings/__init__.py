"""Facts that a reviewer should not miss: notices, and the packages that change."""
