"""Sharing, cancelling, closing, forking and exiting."""

import asyncio
import gc
import inspect
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from afterloop import Afterloop, AsyncAfterloop, Lessons
from support.double import acknowledge, failure, hang, once_released
from support.helpers import PATIENCE, TOKEN, counts, eventually, signal


def test_both_clients_have_the_same_methods():
    def methods(kind):
        return {name: inspect.signature(getattr(kind, name)) for name in dir(kind) if name[0] != "_"}

    assert methods(Afterloop) == methods(AsyncAfterloop) != {}


def test_threads_share_a_client(server, connect_either, warnings):
    client = connect_either(server)

    def work(number):
        client.emit(signal(number))
        return client.check_command(f"npm build {number}").command

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(24))) == [f"npm run build {number}" for number in range(24)]
    assert counts(client) == {"axis:types": 24}
    assert warnings() == []


def test_more_tasks_than_connections_share_a_client(server):
    async def main():
        async with AsyncAfterloop(server, TOKEN, "tasks", read_deadline=PATIENCE) as client:
            return await asyncio.gather(*(client.check_command(f"npm build {n}") for n in range(80)))

    assert [verdict.command for verdict in asyncio.run(main())] == [f"npm run build {n}" for n in range(80)]


@pytest.mark.parametrize(("method", "argument"), [("lessons", "generation"), ("emit", signal())])
def test_cancellation_propagates_and_leaves_nothing_for_close_to_wait_on(double, caplog, method, argument):
    double.replies = [hang]

    async def main():
        client = AsyncAfterloop(double.url, read_deadline=3600, publish_timeout=3600)
        task = asyncio.create_task(getattr(client, method)(argument))
        await asyncio.to_thread(eventually, lambda: double.requests)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        await asyncio.wait_for(client.close(), PATIENCE)

    asyncio.run(main())
    assert caplog.records == []


def test_close_ends_a_read_and_waits_for_a_publish(double, connect_either, warnings):
    double.replies = [hang, once_released(failure(503, "LOG_UNAVAILABLE")), acknowledge]
    client = connect_either(double.url)
    with ThreadPoolExecutor(3) as pool:
        reading = pool.submit(client.lessons, "generation")
        eventually(lambda: len(double.requests) == 1)
        publishing = pool.submit(client.emit, signal())
        eventually(lambda: len(double.requests) == 2)
        closing = pool.submit(client.close)
        assert reading.result() == Lessons()
        assert "CLOSED" in warnings()[0]
        assert not closing.done()
        double.released.set()
        closing.result()
        assert len(double.requests) == 3
        publishing.result()


def test_a_forgotten_client_leaves_no_thread(server):
    before = set(threading.enumerate())
    client = Afterloop(server, TOKEN, "forgotten")
    [thread] = set(threading.enumerate()) - before
    client.lessons("generation")
    del client
    gc.collect()
    thread.join(PATIENCE)
    assert not thread.is_alive()


PRELUDE = f"""
import atexit, os, sys
from afterloop import Afterloop
client = Afterloop(sys.argv[1], {TOKEN!r}, sys.argv[2], read_deadline={PATIENCE})
def emit(): client.emit({signal()!r})
"""
PROGRAMS = {
    "fork": """
emit()
if os.fork() == 0:
    emit()
    client.close()
    sys.exit()
assert os.wait()[1] == 0
emit()
""",
    "exit": "for _ in range(3): atexit.register(emit)",
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_client_that_is_never_closed_works_across(server, connect, name):
    by_name = server.replace("127.0.0.1", "localhost")
    command = [sys.executable, "-W", "ignore::DeprecationWarning", "-c", PRELUDE + PROGRAMS[name]]
    ended = subprocess.run([*command, by_name, name], capture_output=True, text=True, timeout=PATIENCE)
    assert (ended.returncode, ended.stderr) == (0, "")
    assert counts(connect(server, project=name)) == {"axis:types": 3}
