import asyncio
import time

TOKEN = "token-of-the-tests"
# Far above anything that works, so that it only tells a deadline from a hang.
PATIENCE = 20
SHORT = 0.05

LESSONS = {"text": "- Type it.", "lessons": [{"id": "axis:types", "count": 2, "text": "Type it."}]}
DENIAL = {"decision": "deny", "command": "npm run build", "rule": "r", "reason": "Use run."}
TURN = {"tier": "low", "intrinsic_tier": "low", "rule": "score-band", "turn": "t1"}


def signal(run="r1", **fields):
    return {"type": "review.signal", "run": run, "axes": ["types"], **fields}


def counts(client):
    return {lesson.id: lesson.count for lesson in client.lessons("generation").lessons}


def eventually(condition):
    end = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < end, "the condition never held"
        time.sleep(0.005)
    return result


class Blocking:
    """Lets one test drive both clients. Each call gets a new event loop, which the client must bear."""

    def __init__(self, client):
        self.client = client

    def __getattr__(self, name):
        return lambda *args, **options: asyncio.run(getattr(self.client, name)(*args, **options))

    def __repr__(self):
        return repr(self.client)
