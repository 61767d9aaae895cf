"""Deleting the pickles and models that scripts have put in the home, once no session uses them."""

import shutil
import time
from contextlib import suppress
from pathlib import Path

import anyio

from paretune.daemon.store.sessions import SessionStore

_UNCLAIMED_SECONDS = 3600.0  # in which a script may still start the session that a file is for


async def used_by(session: int, sent: Path, sessions: SessionStore) -> list[Path]:
    return [folder for folder in sent.glob("*") if session in await sessions.naming(folder.name)]


def unclaimed(sent: Path) -> list[Path]:
    old = []
    for folder in sent.glob("*"):
        with suppress(FileNotFoundError):  # a script's draft
            old += [folder] * (time.time() - folder.stat().st_mtime > _UNCLAIMED_SECONDS)
    return old


async def delete_unused(folders: list[Path], sessions: SessionStore) -> None:
    for folder in folders:
        if not await sessions.naming(folder.name):
            await anyio.to_thread.run_sync(shutil.rmtree, folder, True)
