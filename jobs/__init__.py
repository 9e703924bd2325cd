"""The commands and their Python twins."""
