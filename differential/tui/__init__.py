"""The full-screen reviewer. Only `app.py` and `composer.py` hold widgets; the rest is plain state and drawing."""
