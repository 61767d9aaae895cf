"""Requests that turn a session's front into a decision."""

from paretune.daemon.service.decisions.desk import Decisions

__all__ = ["Decisions"]
