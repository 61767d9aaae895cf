"""The small processes that stand between the daemon and its targets.

    daemon ── guardian ── supervisor ── a run's processes

A program's peak memory starts at that of the process that launched it, so the supervisor stays
small. It may also run under a Python that lacks Paretune (3.8 or later). Hence this package
imports little, only from the standard library, and refers to itself by relative imports.
"""
