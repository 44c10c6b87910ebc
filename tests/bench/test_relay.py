"""The relay that counts the benchmarks' round trips."""

import contextlib
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from bench.relay import relay
from tools.dev import build

TIMEOUT_SECONDS = 30


@pytest.fixture(scope="module", autouse=True)
def _program():
    build.build("bench_relay")


@pytest.fixture(params=[0, 1000], ids=["prompt", "delayed"])
def link(request):
    """The relay, and a function that opens both ends of a connection through it."""
    with contextlib.ExitStack() as stack:
        listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        listener.settimeout(TIMEOUT_SECONDS)
        between = stack.enter_context(relay(listener.getsockname()[1], request.param))

        def connect():
            ends = socket.create_connection(("127.0.0.1", between.port)), listener.accept()[0]
            for end in ends:
                stack.enter_context(end).settimeout(TIMEOUT_SECONDS)
            return ends

        yield between, connect


def receive(end, size):
    received = b""
    while len(received) < size and (more := end.recv(size - len(received))):
        received += more
    return received


def pass_on(sender, receiver, message):
    sender.sendall(message)
    assert receive(receiver, len(message)) == message


def test_each_request_after_an_answer_is_a_round_trip(link):
    between, connect = link
    client, server = connect()
    assert between.round_trips() == 0
    for count in range(1, 4):
        pass_on(client, server, b"request")
        pass_on(server, client, b"answer")
        assert between.round_trips() == count


def test_a_pipeline_is_one_round_trip(link):
    between, connect = link
    client, server = connect()
    for _ in range(3):
        pass_on(client, server, b"request")
    for _ in range(3):
        pass_on(server, client, b"answer")
    assert between.round_trips() == 1


def test_connections_are_counted_apart(link):
    between, connect = link
    first, second = connect(), connect()
    pass_on(*first, b"request")
    pass_on(*second, b"request")
    pass_on(*reversed(second), b"answer")
    pass_on(*first, b"the rest of the request")
    assert between.round_trips() == 2


def test_all_that_was_sent_arrives_in_order_before_the_end(link):
    _, connect = link
    client, server = connect()
    message = b"".join(n.to_bytes(4) for n in range(1 << 19))
    with ThreadPoolExecutor() as pool:
        received = pool.submit(receive, server, len(message) + 1)
        client.sendall(message)
        client.close()
        assert received.result() == message
