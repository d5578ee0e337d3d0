"""The browser reviewer: the page of views/, served on loopback with scripts that call the review's session."""
