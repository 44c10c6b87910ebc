"""Three nodes that keep two copies, beside one node alone. The catalog is PostgreSQL."""

import contextlib
import itertools
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

from bench import otlp_logs
from bench.answers import expect
from bench.otlp_logs import needing_logs
from bench.results import LOCHAN, TIME, at_least, under
from bench.run import Metrics, Run
from tools.dev import hosts
from tools.dev.cluster import Cluster, paused
from tools.dev.server import Server, wait_until

ALONE = "one node"
SIDES = [LOCHAN, ALONE]
STEADY_RATE = 25_000


@contextlib.contextmanager
def _served(run: Run, side: str) -> Iterator[tuple[otlp_logs.Sender, list[Server]]]:
    """All share one core. On the way out, it checks that the lake has what was acknowledged."""
    with run.lake() as lake, otlp_logs.sender() as sender, contextlib.ExitStack() as stack:
        arguments = [lake.catalog, "--data-path", str(lake.data)]
        core = otlp_logs.on_the_servers_core()
        if side == ALONE:
            servers = [stack.enter_context(Server(arguments, lake.folder / "a", wrapper=core))]
        else:
            cluster = Cluster(arguments, lake.folder, is_for_tests=False, wrapper=core)
            servers = stack.enter_context(cluster).start("abc")
        yield sender, servers
        for server in servers:
            otlp_logs.stop(server)
        with hosts.connect_lochan() as connection:
            connection.execute(lake.attach_sql)
            sender.check(connection.execute(otlp_logs.COUNT_SQL).fetchone())


@needing_logs
def throughput(run: Run) -> None:
    seconds = run.size(20, 2)

    def measure(side: str) -> Metrics:
        with _served(run, side) as (sender, servers):
            sender.load(servers, seconds, 0)
            start = time.perf_counter()
            peak = max(server.megabytes("VmHWM") for server in servers)
            for server in servers:
                otlp_logs.stop(server)
            return {"rate": sender.sent / (seconds + time.perf_counter() - start), "memory": peak}

    samples = run.take_turns(measure, SIDES)
    run.report("", "records/s", samples.figures("rate", SIDES), at_least(0.4))
    run.report("peak memory of a node", "MB", samples.figures("memory", SIDES), under(1000))


@needing_logs
def latency(run: Run) -> None:
    def measure(side: str) -> Metrics:
        with _served(run, side) as (sender, servers):
            return otlp_logs.percentiles(sender.load(servers, run.size(20, 2), STEADY_RATE))

    samples = run.take_turns(measure, SIDES)
    run.report("p50", TIME, samples.figures("p50", SIDES))
    run.report("p99", TIME, samples.figures("p99", SIDES), under(25))


class _Client:
    """Sends numbered rows, each until it is acknowledged."""

    def __init__(self) -> None:
        self._numbers = itertools.count()
        self._acknowledged: set[int] = set()

    def write(self, server: Server) -> None:
        number = next(self._numbers)
        row, key = f'{{"n": {number}}}', str(number)
        wait_until(lambda: server.request("/v1/streams/t", row, Idempotency_Key=key).status == 200)
        self._acknowledged.add(number)

    def read(self, server: Server) -> None:
        def is_answered() -> bool:
            owed = set(self._acknowledged)
            reply = server.request("/v1/sql", "SELECT n FROM t")
            if reply.status == 200:
                found = [row["n"] for row in reply.json()]
                expect("rows that were omitted", owed - set(found), set())
                expect("distinct rows", len(set(found)), len(found))
            return reply.status == 200

        wait_until(is_answered)


def _owner_first(cluster: Cluster, client: _Client) -> list[Server]:
    """It is the node that drains. Each is left with undrained rows."""
    servers = cluster.start("abc")

    def write_everywhere() -> bool:
        for server in servers:
            client.write(server)
        return any(server.events("drained") for server in servers)

    wait_until(write_everywhere)
    write_everywhere()
    return sorted(servers, key=lambda server: -server.metric("drained_rows"))


def failover(run: Run) -> None:
    """A stalled process stands for a machine that is gone, since neither refuses a connection."""
    killed, stalled = "killed", LOCHAN

    def measure(side: str) -> Metrics:
        with run.lake() as lake, contextlib.ExitStack() as stack, ThreadPoolExecutor(5) as pool:
            arguments = [lake.catalog, "--data-path", str(lake.data)]
            cluster = Cluster(arguments, lake.folder, is_for_tests=False, drain_window="2s")
            client = _Client()
            owner, *others = _owner_first(stack.enter_context(cluster), client)
            start = time.perf_counter()
            if side == killed:
                owner.kill()
            else:
                stack.enter_context(paused(owner))

            def seconds_until(act: Callable[[Server], None], server: Server) -> float:
                act(server)
                return time.perf_counter() - start

            def await_takeover(server: Server) -> None:
                cluster.await_state(server, "taken over")

            waits = {
                "writes": [pool.submit(seconds_until, client.write, one) for one in others],
                "complete reads": [pool.submit(seconds_until, client.read, one) for one in others],
                "takeover": [pool.submit(seconds_until, await_takeover, owner)],
            }
            seconds = {name: max(wait.result() for wait in each) for name, each in waits.items()}
            for server in others:
                client.read(server)
            return seconds

    sides = [stalled, killed]
    samples = run.take_turns(measure, sides)
    for name in ("writes", "complete reads"):
        run.report(name, "s", samples.figures(name, sides), under(15))
    run.report("takeover", "s", samples.figures("takeover", sides))
