"""Model-based search: a surrogate proposes challengers, and races decide the incumbents."""

from paretune.daemon.search.guided.strategy import Guided

__all__ = ["Guided"]
