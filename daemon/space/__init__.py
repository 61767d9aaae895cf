"""Parameter spaces: one model, one expression language, and a reader for each file format."""

from paretune.daemon.space.model import Config, Parameter, SpaceSpec, Value
from paretune.daemon.space.readers import read_space
from paretune.daemon.space.space import Space

__all__ = ["Config", "Parameter", "Space", "SpaceSpec", "Value", "read_space"]
