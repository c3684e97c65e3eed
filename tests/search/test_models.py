"""Other models and other languages. The default model's weights, in a folder with other settings, stand for others."""

import json
import os
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from socketserver import StreamRequestHandler, TCPServer

import numpy as np
import pytest

from hindbrain.base.settings import DEFAULT_MODEL, load_settings
from hindbrain.operations.search import search
from hindbrain.operations.session import Palace, Session
from hindbrain.search import model_files, model_settings
from hindbrain.search.backfill import embed_pending
from hindbrain.search.cosine_scale import DEFAULT_ANCHORS
from hindbrain.search.embedder import Embedder
from hindbrain.search.model import Model
from support.stores import add, drawer
from support.transcripts import claude, write

POOLING, PROMPTS, LENGTH = model_settings.FILES
# Pooling by the first token pushes all of this model's cosines up, as E5's are.
ALL_HIGH = {POOLING: {"pooling_mode": "cls"}}
NOTES = [
    "The ferry to the island leaves at six in the morning.",
    "Invoices are sent as PDF files on the first of each month.",
    "The scheduler crashed because two jobs took the same lock.",
    "Thumbnails are resized to 200 pixels before they are stored.",
]


@pytest.fixture
def default(model):
    return model_files.locate(DEFAULT_MODEL)


@pytest.fixture
def folder_with(default, tmp_path):
    def make(settings):
        folder = tmp_path / "model"
        if not folder.exists():
            (folder / "1_Pooling").mkdir(parents=True)
            (folder / "model.onnx").symlink_to(default.weights)
            (folder / "tokenizer.json").symlink_to(default.tokenizer)
        for name in model_settings.FILES:
            content = settings.get(name, {})
            (folder / name).write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")
        return str(folder)

    return make


@pytest.fixture
def embedder_with(folder_with):
    return lambda settings: Embedder(model_files.locate(folder_with(settings)))


def remember(session, texts):
    add(session.store, *(drawer(str(number), text) for number, text in enumerate(texts)))
    list(embed_pending(session.store, session.palace.model.embedder(), 1))


@pytest.mark.parametrize(
    ("config", "weights"),
    [
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, [1, 0, 0, 0]),
        ({"pooling_mode": "lasttoken"}, [0, 0, 0, 1]),
        ({"pooling_mode": ["weightedmean"]}, [1, 2, 3, 4]),
        ({"pooling_mode_mean_tokens": True}, [1, 1, 1, 1]),
        ({"pooling_mode_mean_tokens": True, "include_prompt": False}, [0, 0, 1, 1]),
    ],
)
def test_tokens_are_pooled_as_the_model_says(embedder_with, config, weights):
    embedder = embedder_with({POOLING: config, PROMPTS: {"prompts": {"document": "passage "}}})
    ids = np.array([embedder._token_ids("passage ferry")])
    feed = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
    expected = weights @ embedder._session.run(None, feed)[0][0]
    assert embedder.embed("ferry") == pytest.approx(expected / np.linalg.norm(expected), abs=1e-6)


def test_queries_and_passages_get_their_own_prompts(embedder_with):
    plain, prompted = embedder_with({}), embedder_with({PROMPTS: {"prompts": {"query": "q: ", "passage": "p: "}}})
    assert np.array_equal(prompted.embed_query("ferry"), plain.embed("q: ferry"))
    assert np.array_equal(prompted.embed("ferry"), plain.embed("p: ferry"))


def test_text_is_cut_at_the_models_length(embedder_with):
    short = embedder_with({LENGTH: {"max_seq_length": 4}})
    assert np.array_equal(short.embed("the ferry leaves at six"), embedder_with({}).embed("the ferry"))


@pytest.mark.parametrize(
    ("settings", "is_same"),
    [
        ({POOLING: {"pooling_mode_mean_tokens": True}, LENGTH: {"max_seq_length": 512}}, True),
        ({PROMPTS: {"prompts": {"query": "q: "}}}, True),
        ({PROMPTS: {"prompts": {"any": "p: "}, "default_prompt_name": "any"}}, False),
        ({POOLING: {"pooling_mode": "max"}}, False),
    ],
)
def test_stored_vectors_go_stale_only_if_passages_are_embedded_differently(folder_with, settings, is_same):
    before = Model(folder_with({})).identity()
    assert (Model(folder_with(settings)).identity() == before) == is_same


@pytest.mark.parametrize(
    ("name", "content"),
    [(POOLING, "{"), (POOLING, {"pooling_mode": "median"}), (PROMPTS, {"prompts": ["q"]}), (LENGTH, "[]")],
)
def test_a_bad_setting_is_named(folder_with, name, content):
    model = Model(folder_with({name: content}))
    assert model.identity()
    assert model.embedder() is None
    assert name in model.why_missing()


def test_the_default_model_keeps_its_label_and_its_scale(default, embedder_with):
    assert default.identity() == f"{DEFAULT_MODEL}@8357b4b383ed"
    assert Embedder(default).scale.of(cosines := np.float32([0.1, 0.5])) is cosines
    assert embedder_with({}).scale.anchors == pytest.approx(DEFAULT_ANCHORS, abs=0.02)


def test_weak_works_with_a_model_whose_cosines_are_all_high(folder_with, monkeypatch):
    monkeypatch.setenv("HINDBRAIN_MODEL", folder_with(ALL_HIGH))
    with Palace(load_settings()) as palace:
        remember(session := Session(palace), NOTES)
        embedder, unrelated = palace.model.embedder(), "which guitar strings does she prefer"
        assert max(embedder.embed(note) @ embedder.embed_query(unrelated) for note in NOTES) > 0.5
        assert search(session, unrelated)["weak"]
        reply = search(session, "why did the scheduler crash")
        assert (reply["results"][0]["text"], reply.get("weak")) == (NOTES[2], None)


@pytest.mark.parametrize(
    ("query", "is_known"),
    [
        *(
            (query, False)
            for query in ("почему упал redis", "γιατί απέτυχε", "为什么迁移失败", "なぜですか", "왜 실패")
        ),
        *((query, False) for query in ("Warum ist der Server abgestürzt", "por qué falló la migración")),
        *((query, True) for query in ("what does ошибка mean", "café crème", "DER encoding", "kubectl rollout undo")),
        *((query, True) for query in ("why is the der file in /var/le/que.go", "10.0.3.7:6432", "")),
    ],
)
def test_the_default_model_knows_only_english(default, query, is_known):
    assert Embedder(default).languages.knows(query) == is_known


@pytest.mark.parametrize(
    ("notes", "asked", "never_said"),
    [
        (
            ["Паролями не делятся и меняют их раз в квартал", "Сервер отчётов упал ночью", "Порог пропорции поднят"],
            "пароль",
            "рецепт борща со сметаной",
        ),
        (
            ["Das Passwort wechselt jedes Quartal", "Der Server ist nachts abgestürzt", "Wir haben zu wenig Speicher"],
            "wann wechselt das Passwort",
            "welche Gitarre wurde zum Geburtstag verschenkt",
        ),
    ],
)
def test_keywords_decide_in_a_language_that_the_model_does_not_know(model, session, notes, asked, never_said):
    remember(session, notes)
    reply = search(session, asked)
    assert (reply["results"][0]["text"], reply.get("weak")) == (notes[0], None)
    assert search(session, never_said)["weak"]


def test_the_pinned_revision_is_preferred_and_another_that_is_cached_serves(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
    repository = tmp_path / "models--Xenova--all-MiniLM-L6-v2"
    (repository / "refs").mkdir(parents=True)
    (repository / "refs/main").write_text("later", "ascii")
    for revision in ("later", model_files.DEFAULT_REVISION):
        (snapshot := repository / "snapshots" / revision).mkdir(parents=True)
        for name in ("tokenizer.json", "model.onnx"):
            (snapshot / name).touch()
        assert Path(model_files.locate(DEFAULT_MODEL).weights).parent == snapshot
        assert not Model(DEFAULT_MODEL).needs_download()


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """A hub on loopback. It serves what is put in `files`, and notes each path in `asked`."""

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            server.asked.append(self.path)
            body = server.files.get(self.path, b"")
            self.send_response(200 if body else 404)
            self.send_header("Content-Length", str(len(body)))
            if body:
                self.send_header("X-Repo-Commit", model_files.DEFAULT_REVISION)
                self.send_header("ETag", body.hex())
            self.end_headers()
            self.wfile.write(body if self.command == "GET" else b"")

        do_GET = do_HEAD

    for variable in [each for each in os.environ if each.lower().endswith("_proxy") or each.startswith("HF_")]:
        monkeypatch.delenv(variable)
    with HTTPServer(("127.0.0.1", 0), Hub) as server:
        server.files, server.asked = {}, []
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def download_from(hub, name, revision):
    files = {"model.onnx": b"weights", "tokenizer.json": b"{}", POOLING: b'{"pooling_mode": "cls"}'}
    hub.files |= {f"/{name}/resolve/{revision}/{file}": body for file, body in files.items()}
    fetch = f"from hindbrain.search.model_files import download; download({name!r}, False)"
    subprocess.run([sys.executable, "-c", fetch], check=True)
    return model_files.locate(name)


@pytest.mark.parametrize(
    ("name", "revision", "pooling"), [(DEFAULT_MODEL, model_files.DEFAULT_REVISION, "mean"), ("a/b", "main", "cls")]
)
def test_a_download_takes_the_pinned_revision_or_the_models_settings(hub, name, revision, pooling):
    assert download_from(hub, name, revision).settings().pooling == pooling


@pytest.mark.parametrize(("variable", "scheme"), [("ALL_PROXY", "socks5"), ("http_proxy", "socks5h")])
def test_a_download_goes_through_a_socks_proxy(hub, monkeypatch, variable, scheme):
    targets = []

    class Proxy(StreamRequestHandler):
        """SOCKS 5 with no password, which relays only to the hub."""

        def handle(self):
            self.rfile.read(self.rfile.read(2)[1])
            self.wfile.write(b"\5\0")
            request = self.rfile.read(10)
            targets.append((socket.inet_ntoa(request[4:8]), int.from_bytes(request[8:])))
            self.wfile.write(b"\5\0\0\1" + bytes(6))
            with socket.create_connection(hub.server_address) as upstream, upstream.makefile("rb") as reply:
                upstream.sendall(b"".join(iter(self.rfile.readline, b"\r\n")) + b"\r\n")
                self.wfile.write(reply.read())

    with TCPServer(("127.0.0.1", 0), Proxy) as proxy:
        monkeypatch.setenv(variable, f"{scheme}://127.0.0.1:{proxy.server_address[1]}")
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        files = download_from(hub, DEFAULT_MODEL, model_files.DEFAULT_REVISION)
        proxy.shutdown()
    assert Path(files.weights).read_bytes() == b"weights"
    assert targets == [hub.server_address] * len(hub.asked)


@pytest.mark.parametrize("is_cached", [False, True])
def test_without_onnxruntime_nothing_is_downloaded_and_search_goes_by_keyword(
    model_cache, hub, home, monkeypatch, is_cached
):
    def run(*arguments):
        code = "import sys; sys.modules['onnxruntime'] = None; from hindbrain.cli.main import main; main()"
        done = subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done
        assert "The model needs onnxruntime" in done.stdout + done.stderr
        return done.stdout

    monkeypatch.delenv("HINDBRAIN_MODEL")
    if is_cached:
        monkeypatch.setenv("HF_HUB_CACHE", model_cache)
    run("mine", write(home / "talk.jsonl", claude("When is the ferry?", NOTES[0])))
    assert NOTES[0] in run("search", "island")
    run("status")
    run("doctor")
    assert hub.asked == []
