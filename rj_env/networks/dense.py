"""Gone."""

Normalisation = lambda *parts: parts  # noqa: E731
