"""The reports of linters and coverage tools. See docs/reports.md."""
