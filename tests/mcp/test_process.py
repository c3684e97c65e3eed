import json
import os
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path
from threading import Timer

import anyio
import pytest

from hindbrain.base.settings import home_folder
from hindbrain.operations.mine import mine
from support.commands import COMMAND
from support.mcp_clients import PATIENCE, anyio_backend, call, connect_to_process, refusal  # noqa: F401
from support.stdio_client import StdioClient
from support.transcripts import claude, write


@contextmanager
def raw_server():
    """Yields a way to call a tool in plain JSON, and checks that closing stdin then ends the process cleanly."""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(COMMAND, env={**os.environ, "PYTHONIOENCODING": "cp1252"}, **pipes) as process:

        def send(**message):
            line = json.dumps({"jsonrpc": "2.0", **message}, ensure_ascii=False) + "\n"
            process.stdin.write(line.encode(errors="backslashreplace"))
            process.stdin.flush()

        def ask(method, **params):
            send(id=1, method=method, params=params)
            answer = json.loads(process.stdout.readline())
            assert "result" in answer, answer
            return answer["result"]

        def use(tool, **arguments):
            return json.loads(ask("tools/call", name=tool, arguments=arguments)["content"][0]["text"])

        watchdog = Timer(PATIENCE, process.kill)
        watchdog.start()
        try:
            ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo={"name": "t", "version": "1"})
            send(method="notifications/initialized")
            yield use
            assert (*process.communicate(), process.returncode) == (b"", b"", 0)
        finally:
            watchdog.cancel()
            process.kill()


@pytest.mark.anyio
async def test_a_server_finds_and_embeds_what_another_process_writes(model, session):
    write("talk.jsonl", claude("The automobile would not start.", *(f"Invoice {n} is paid." for n in range(30))))
    async with connect_to_process() as client:
        assert (await call(client, "mempalace_search", query="automobile"))["results"] == []
        mine(session, ["talk.jsonl"], embed=False)
        (hit, *_) = (await call(client, "mempalace_search", query="automobile"))["results"]
        assert hit["text"] == "The automobile would not start."
        with anyio.fail_after(PATIENCE):
            while (await call(client, "mempalace_status"))["vectors_pending"]:
                await anyio.sleep(0.1)
        by_meaning = await call(client, "mempalace_search", query="car trouble")
    assert by_meaning["results"][0]["drawer_id"] == hit["drawer_id"]


def test_any_text_gets_an_answer_and_closing_stdin_ends_the_server():
    with raw_server() as use:
        for text, stored in [
            ("Đà Nẵng 部署 🎉", "Đà Nẵng 部署 🎉"),
            ("a pair \ud83c\udf89", "a pair 🎉"),
            ("half \ud83d, the other \ude00 and a typed \\ud83d", "half \ufffd, the other \ufffd and a typed \\ud83d"),
        ]:
            key = use("mempalace_add_drawer", content=text)["drawer_id"]
            assert use("mempalace_get_drawer", drawer_id=key)["content"] == stored
            assert use("mempalace_search", query=text)["results"][0]["drawer_id"] == key


def test_with_no_model_and_a_hub_that_never_answers_nothing_waits_for_it(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as hub:
        hub.settimeout(PATIENCE)
        for name in [name for name in os.environ if name.lower().endswith("_proxy") or name.startswith("HF_")]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{hub.getsockname()[1]}")
        monkeypatch.delenv("HINDBRAIN_MODEL")
        monkeypatch.delenv("PYTHONWARNDEFAULTENCODING", raising=False)  # The hub's client would trip it.
        with raw_server() as use:
            download, _ = hub.accept()
            use("mempalace_add_drawer", content="A walrus.")
            reply = use("mempalace_search", query="walrus")
        download.close()
    assert [hit["text"] for hit in reply["results"]] == ["A walrus."]
    assert "still downloading" in reply["note"]


@pytest.mark.parametrize("gives_up", [True, False])
def test_after_a_discovery_the_host_chooses_either_protocol(gives_up):
    about = {"name": "t", "version": "1"}
    envelope = {"protocolVersion": "2026-07-28", "clientCapabilities": {}, "clientInfo": about}
    modern = {"_meta": {f"io.modelcontextprotocol/{key}": value for key, value in envelope.items()}}
    with subprocess.Popen(COMMAND, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8") as process:
        client = StdioClient(process)
        client.send(id="probe", method="server/discover", params=modern)
        if gives_up:
            client.send(method="notifications/cancelled", params={"requestId": "probe"})
            hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": about}
            client.send(id="hello", method="initialize", params=hello)
        assert "2026-07-28" in json.loads(process.stdout.readline())["result"]["supportedVersions"]
        if gives_up:
            assert json.loads(process.stdout.readline())["result"]["protocolVersion"] == "2025-06-18"
            client.send(method="notifications/initialized")
        result = client.request("tools/call", name="mempalace_status", **({} if gives_up else modern))
        assert json.loads(result["content"][0]["text"])["total_drawers"] == 0
    assert process.returncode == 0


@pytest.mark.anyio
async def test_the_tools_report_a_mistake_in_the_config_until_it_is_mended():
    config = Path(home_folder(), "config.toml")
    config.parent.mkdir(exist_ok=True)
    config.write_bytes(b"not [ toml")
    async with connect_to_process() as client:
        assert "config.toml is not valid TOML" in await refusal(client, "mempalace_add_drawer", content="A walrus.")
        config.write_bytes(b'palce = "other.db"')
        assert "unknown key 'palce'" in await refusal(client, "mm_list")
        assert not list(config.parent.glob("*.db"))
        config.write_bytes(b'palace = "other.db"')
        assert (await call(client, "mempalace_status"))["palace"] == str(config.with_name("other.db"))
