"""GitHub and GitLab: their addresses, their APIs and their CI jobs."""
