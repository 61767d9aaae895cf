"""The work that each kind of session does."""

from paretune.daemon.sessions.kinds.base import Work
from paretune.daemon.sessions.kinds.compare import Comparing
from paretune.daemon.sessions.kinds.learn import Training
from paretune.daemon.sessions.kinds.tune import Tuning
from paretune.protocol.sessions import Kind

KINDS: dict[Kind, type[Work]] = {"tune": Tuning, "learn": Training, "compare": Comparing}
