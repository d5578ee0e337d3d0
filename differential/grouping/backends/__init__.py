"""The services that can group classes: one module a protocol."""
