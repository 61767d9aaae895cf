"""Parameter spaces: one model, one expression language, and a reader for each file format."""

from paretune.daemon.space.readers import read_space
from paretune.daemon.space.readers.configurations import read_configurations
from paretune.daemon.space.readers.table import space_from_table
from paretune.daemon.space.space import Space
from paretune.daemon.space.spec import Config, ConfigValue, Parameter, SpaceSpec, Value

__all__ = [
    "Config",
    "ConfigValue",
    "Parameter",
    "Space",
    "SpaceSpec",
    "Value",
    "read_configurations",
    "read_space",
    "space_from_table",
]
