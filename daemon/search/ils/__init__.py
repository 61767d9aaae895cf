"""MO-ParamILS (Blot, Hoos, Jourdan, Marmion and Trautmann, LION 2016)."""

from paretune.daemon.search.ils.strategies import BasicILS, FocusedILS

__all__ = ["BasicILS", "FocusedILS"]
