"""Prints the project's lessons, read with one GET from Redis.

Usage: agent.py <catalogue.json>, a file written by `afterloop lessons --catalogue --json`
"""

import json
import os
import sys
import time
from collections import Counter
from pathlib import Path
from typing import Any, TypedDict, cast

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry


class Signal(TypedDict):
    id: str
    time: int


def read_signals(project: str) -> list[Signal]:
    """A failure must not fail the agent: it means no lessons."""
    key = f"{os.environ.get('AFTERLOOP_NAMESPACE', 'afterloop')}:{{{project}}}:lessons:pipeline"
    deadline = int(os.environ.get("AFTERLOOP_READ_DEADLINE_MS", "100")) / 1000
    client = redis.from_url(
        os.environ["AFTERLOOP_REDIS_URL"],
        socket_timeout=deadline,
        socket_connect_timeout=deadline,
        retry=Retry(NoBackoff(), 0),
    )
    try:
        view = json.loads(cast(bytes | None, client.get(key)) or "{}")
        if view.get("schema_version") != 1:
            return []
        return [{"id": str(one["id"]), "time": int(one["time"])} for one in view["signals"]]
    except (redis.RedisError, ValueError, KeyError, TypeError, AttributeError) as error:
        print(f"lessons.unavailable: {error}", file=sys.stderr)
        return []


def lessons_block(signals: list[Signal], settings: dict[str, Any]) -> str:
    """The sentences come from the reader's own catalogue, never from Redis."""
    oldest = (time.time() - settings["max_age_days"] * 86_400) * 1000
    counts = Counter(one["id"] for one in signals[: settings["window"]] if one["time"] >= oldest)
    recurring = [name for name in settings["catalogue"] if counts[name] >= settings["min_count"]]
    block: str = settings["heading"]
    for name in sorted(recurring, key=lambda name: -counts[name])[: settings["max_lessons"]]:
        longer = f"{block}\n- {settings['catalogue'][name]}"
        if len(longer) <= settings["max_chars"]:
            block = longer
    return "" if block == settings["heading"] else block


if __name__ == "__main__":
    catalogue = json.loads(Path(sys.argv[1]).read_bytes())
    print(lessons_block(read_signals(os.environ["AFTERLOOP_PROJECT"]), catalogue))
