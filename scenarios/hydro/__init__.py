"""Unit commitment of a pump-storage hydro plant, for per-instance configuration."""
