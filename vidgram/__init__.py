"""Learn grammar from narrated video."""

__version__ = "0.1.0"
