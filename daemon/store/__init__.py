"""SQLite storage: sessions, their events, and the cache of runs."""
