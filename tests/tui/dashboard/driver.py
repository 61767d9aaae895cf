"""Uses the dashboard as a person does: by keys and clicks, and by reading the screen."""

import asyncio
import time
from contextlib import asynccontextmanager

from paretune.tui.dashboard.app import Dashboard
from paretune.tui.dashboard.link import DaemonLink


class User:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    @property
    def lines(self):
        return [strip.text for strip in self.app.screen._compositor.render_strips()]

    async def until(self, condition):
        deadline = time.monotonic() + 60
        while not (value := condition()):
            assert self.app.is_running and time.monotonic() < deadline, "\n".join(self.lines)
            await asyncio.sleep(0.05)
        return value

    async def sees(self, *texts):
        def shown():
            screen = "\n".join(self.lines)
            return all(text in screen for text in texts)

        await self.until(shown)

    async def misses(self, text):
        await self.until(lambda: text not in "\n".join(self.lines))

    async def press(self, key, *then_sees):
        await self.pilot.press(key)
        await self.sees(*then_sees)

    async def enter(self, **values):
        """Fill in a dialog and send it."""
        await self.sees("Cancel (esc)")
        for entry in self.app.screen.query("Input"):
            entry.value = str(values.pop(entry.name, entry.value))
        assert not values
        await self.pilot.press("enter")

    async def click(self, text, times=1):
        await self.sees(text)
        y, line = next((y, line) for y, line in enumerate(self.lines) if text in line)
        await self.pilot.click(offset=(line.index(text), y), times=times)


@asynccontextmanager
async def dashboard(home, session=None, size=(80, 24), link=None):
    app = Dashboard(link or DaemonLink(home, interval=0.1), session)
    async with app.run_test(size=size) as pilot:
        yield User(pilot)
