"""The work that each kind of session does."""

from paretune.daemon.sessions.kinds.base import SessionKind
from paretune.daemon.sessions.kinds.compare import Compare
from paretune.daemon.sessions.kinds.learn import Learn
from paretune.daemon.sessions.kinds.tune import Tune
from paretune.protocol.sessions import Kind

KINDS: dict[Kind, type[SessionKind]] = {"tune": Tune, "learn": Learn, "compare": Compare}
