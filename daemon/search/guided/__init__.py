"""Local search over an archive, in which a learned model chooses the moves."""

from paretune.daemon.search.guided.strategy import Guided

__all__ = ["Guided"]
