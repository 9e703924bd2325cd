"""The table tennis ball's network is the shuttle's, with other weights."""

from shotbook.models.shuttle import Network

__all__ = ["Network"]
