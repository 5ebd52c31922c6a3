"""A ledger as a module, as an async context manager, and in other words."""

import asyncio
import contextlib
import os
from pathlib import Path
from types import SimpleNamespace

from refusals import Refused

entries = []


def post(amount, version=None, *, keep_anyway=False):
    if keep_anyway:
        entries.append(amount)
    if amount > 100:
        raise Refused("too_much", f"{amount} is over the limit.", limit={"most": 100})
    if version not in (None, "*", len(entries)):
        raise Refused("stale", f"The ledger is at {len(entries)}, not {version}.", current=len(entries))
    entries.append(amount)
    return {"version": len(entries), "posted": True}


def listing():
    return entries


class Book:
    def __init__(self):
        self.entries, self.itself = entries, self

    def __repr__(self):
        return "<Book>"


def leave():
    raise SystemExit("No ledger here.")


def lazily():
    yield post(101)


def surroundings():
    return {
        "mode": os.environ.get("LEDGER_MODE"),
        "seed": Path("seed.txt").read_text(),
        "colour": os.environ["NO_COLOR"],
    }


@contextlib.asynccontextmanager
async def opened():
    async def posting(*arguments, **named):
        await asyncio.sleep(0)
        return post(*arguments, **named)

    async with asyncio.TaskGroup():
        yield SimpleNamespace(post=posting, listing=listing)


def reworded():
    def posting(amount):
        raise Refused("too_much", f"Sorry, {amount} is over the limit.")

    return SimpleNamespace(post=posting)
