"""The release. Both `pyproject.toml` files state it too."""

__version__ = "2.0.0"
