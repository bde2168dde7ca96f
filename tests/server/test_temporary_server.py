"""The server that a command starts for itself."""

import json
import os

import httpx
import psutil
import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect


def test_a_temporary_server_requires_its_login(prefect):
    api = os.environ["PREFECT_API_URL"]
    assert [client.post(f"{api}/flows/filter").status_code for client in (httpx, prefect)] == [401, 200]
    with connect(f"{api.replace('http', 'ws')}/events/in", subprotocols=["prefect"]) as socket:
        socket.send(json.dumps({"type": "auth", "token": None}))
        with pytest.raises(ConnectionClosed, match="no token"):
            socket.recv()
    login = os.environ["PREFECT_API_AUTH_STRING"]
    commands = [" ".join(process.info["cmdline"] or ()) for process in psutil.process_iter(["cmdline"])]
    assert any("alphalaw.server.process" in command for command in commands)
    assert not any(login in command for command in commands)
