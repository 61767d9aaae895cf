"""The socket, as any program sees it."""

import json
import socket
import stat

import pytest

from tests.daemons import TRADE_OFF, ask, write_scenario


def request(method, params="{}"):
    return f'{{"jsonrpc": "2.0", "id": 1, "method": "{method}", "params": {params}}}'.encode()


def events_until_finished(stream):
    events = []
    while not events or events[-1]["summary"]["state"] != "finished":
        events.append(json.loads(stream.readline())["params"])
    return events


def test_only_the_owner_can_open_the_socket(daemon):
    assert stat.S_IMODE(daemon.home.socket.stat().st_mode) == 0o600


@pytest.mark.parametrize(
    ("line", "code"),
    [
        (b"nonsense", -32700),
        (b'{"jsonrpc": "2.0", "id": 1, "method": "\xff"}', -32700),
        (request("session.get", '{"session": ' + "[" * 99_999 + "]" * 99_999 + "}"), -32700),
        (b"[]", -32600),
        (b'{"id": 1, "method": "daemon.info"}', -32600),
        (request("daemon.dance"), -32601),
        (request("session.get"), -32602),
        (request("session.get", '{"session": 99999999999999999999999}'), -32602),
        (request("session.get", '{"session": 99999}'), 2),
        (request("session.create", '{"scenario": "no\\u0000such"}'), 1),
    ],
    ids=lambda value: str(value)[:60],
)
def test_bad_request_gets_an_error_and_the_connection_lives_on(daemon, line, code):
    with daemon.connect() as stream:
        stream.write(line + b"\n")
        stream.flush()
        assert json.loads(stream.readline())["error"]["code"] == code
        assert ask(stream, "daemon.info")["protocol"] == 1


def test_reply_reaches_a_client_that_has_finished_writing(daemon, tmp_path):
    session = daemon.create(write_scenario(tmp_path))
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(str(daemon.home.socket))
        connection.sendall(request("session.wait", f'{{"session": {session}}}'))
        connection.shutdown(socket.SHUT_WR)
        with connection.makefile() as stream:
            assert json.load(stream)["result"]["state"] == "finished"


def test_subscription_pushes_events_and_resumes_from_a_cursor(daemon, tmp_path):
    session = daemon.create(write_scenario(tmp_path, "sleep 0.04\n" + TRADE_OFF))
    with daemon.connect() as stream:
        ask(stream, "events.subscribe", session=session, cursor=0)
        live = events_until_finished(stream)
    assert {"state", "front", "progress"} <= {event["kind"] for event in live}

    stored = [event for event in live if event["kind"] != "progress"]
    with daemon.connect() as stream:
        ask(stream, "events.subscribe", session=session, cursor=stored[0]["cursor"])
        assert events_until_finished(stream) == stored[1:]
