"""The full-screen reviewer. Only `app.py` holds widgets; the rest is plain state and drawing."""
