"""The daemon's log."""

import logging.handlers

import structlog

from paretune.daemon.server.home_lock import private_file
from paretune.protocol.home import Home

LOG_BYTES = 5 * 2**20


class _PrivateLog(logging.handlers.RotatingFileHandler):
    def _open(self):  # type: ignore[no-untyped-def]
        return open(self.baseFilename, "a", encoding="utf-8", opener=private_file)


def set_up_logging(home: Home, to_stderr: bool) -> None:
    handlers: list[logging.Handler] = [_PrivateLog(home.log, maxBytes=LOG_BYTES, backupCount=2)]
    if to_stderr:
        handlers.append(logging.StreamHandler())
    logging.raiseExceptions = False  # on a full disk
    logging.captureWarnings(True)
    logging.basicConfig(level=logging.INFO, format="%(message)s", handlers=handlers)
    structlog.configure(
        processors=[
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="iso"),
            structlog.processors.format_exc_info,  # no local variables: they hold environments
            structlog.processors.JSONRenderer(),
        ],
        logger_factory=structlog.stdlib.LoggerFactory(),
    )
