import json
import subprocess
import sys
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hindbrain.base.marks import FOLLOW_UP_PREFIX, RECALL_CLOSE, RECALL_OPEN
from hindbrain.ingest.chats.driver import is_transcript, read_transcript
from hindbrain.ingest.chats.history import history_folders, transcript_files
from hindbrain.ingest.events import Checkpoint, LeftOut, Message, Problem, ToolResult, ToolUse, Unreadable
from support import transcripts
from support.transcripts import assistant, dumps, run, tool, user, write

every_host = pytest.mark.parametrize("build", transcripts.HOSTS.values(), ids=transcripts.HOSTS)
STEPS = (
    "Why does Đà Nẵng 上 ਊ 🎉 fail?",
    run("make", "no rule", failed=True),
    "A rule is missing.",
    "yes",
    "Done.",
    "yes",
)


def read(path, resume=None):
    *events, last = read_transcript(str(path), resume)
    return [event for event in events if not isinstance(event, Checkpoint)], last.resume


def of(kind, path, resume=None):
    return [event for event in read(path, resume)[0] if isinstance(event, kind)]


def texts(path, resume=None):
    return [message.text for message in of(Message, path, resume)]


def queue(operation, **fields):
    return {"type": "queue-operation", "operation": operation, "sessionId": "claude-1", **fields}


@every_host
def test_each_message_is_read_once_under_its_own_key(build, home):
    path = write(home / "talk.jsonl", build(*STEPS))
    messages = of(Message, path)
    assert [message.text for message in messages] == [step for step in STEPS if isinstance(step, str)]
    assert [message.speaker for message in messages] == ["user", "assistant", "user", "assistant", "user"]
    assert len({message.key for message in messages}) == 5
    assert {message.origin.host for message in messages} == {build.__name__}
    assert read(write(home / "copy/talk.jsonl", build(*STEPS)))[0] == read(path)[0]


@pytest.mark.parametrize(
    "build", [transcripts.claude, transcripts.codex, transcripts.gemini, transcripts.pi, transcripts.qwen]
)
def test_a_result_has_its_calls_key_and_outcome_and_no_wrapping(build, home):
    path = write(home / "talk.jsonl", build(run("ls", "\x1b[31ma.txt\x1b[0m"), run("make", "no rule", failed=True)))
    calls, (good, bad) = of(ToolUse, path), of(ToolResult, path)
    assert [(call.key, call.action, call.text) for call in calls] == [
        (good.key, "run", "$ ls"),
        (bad.key, "run", "$ make"),
    ]
    assert (good.output, good.outcome, bad.outcome) == ("a.txt", "ok", "failed")
    assert "no rule" in bad.output


ANY_STEP = st.sampled_from(
    [user("yes"), user("部署 🎉"), assistant("Done."), run("ls", "a"), run("make", None), run("hindbrain status", "x")]
)
HOST_STEPS = {
    "claude": [queue("enqueue", content="also this"), queue("remove"), queue("dequeue")],
    "codex": [{"timestamp": "2025-03-04T11:00:00Z", "type": "compacted", "payload": {}}],
    "cursor": [{"type": "turn_ended", "status": "success"}],
    "pi": [{"type": "session_info", "name": "Ferry"}, {"type": "compaction", "summary": "So far."}],
    "qwen": [{"type": "system", "subtype": "custom_title", "systemPayload": {"customTitle": "Ferry"}}],
    "gemini": [
        {"$set": {"sessionId": "gemini-1"}},
        {"id": "s", "type": "user", "content": "A summary."},
        {"id": "t", "type": "gemini", "content": "Got it. Thanks for the additional context!"},
    ],
}


@every_host
@settings(max_examples=60)
@given(data=st.data())
def test_any_way_of_cutting_a_file_into_appends_gives_the_same_events(build, home, data):
    steps = data.draw(st.lists(ANY_STEP | st.sampled_from(HOST_STEPS[build.__name__]), max_size=14))
    indent, encoding = data.draw(st.sampled_from([None, 2])), data.draw(st.sampled_from(["utf-8", "utf-16"]))
    lines = [json.dumps(record, indent=indent, ensure_ascii=False) for record in build("Hello", *steps)]
    lines.insert(data.draw(st.integers(1, len(lines))), '{"broken')
    whole = "".join(line + "\n" for line in lines).encode(encoding)
    line_ends = [at + after for at, byte in enumerate(whole) if byte == 10 for after in (0, 1)]
    cuts = data.draw(st.lists(st.integers(0, len(whole)) | st.sampled_from(line_ends), max_size=12))
    path, events, resume = home / "talk.jsonl", [], None
    for cut in [*sorted(cuts), len(whole)]:
        path.write_bytes(whole[:cut])
        if is_transcript(str(path)):
            new, resume = read(path, resume)
            events += new
    assert events == read(path)[0]


@every_host
@pytest.mark.parametrize(
    ("encoding", "newline", "indent"),
    [
        ("utf-8-sig", "\n", None),
        ("utf-8", "\r\n\r\n", None),
        ("utf-16", "\r\n", None),
        ("utf-16-be", "\n", None),
        ("utf-8", "\r\n", 4),
        ("utf-8", "\n", "\t"),
        ("utf-8", "\n", 0),
    ],
)
def test_encoding_and_layout_change_nothing(build, home, encoding, newline, indent):
    path = write(home / "talk.jsonl", build(*STEPS))
    clean = read(path)[0]
    text = "\n".join(json.dumps(record, indent=indent, ensure_ascii=False) for record in build(*STEPS))
    path.write_bytes(text.replace("\n", newline).encode(encoding))
    assert read(path)[0] == clean


@every_host
@pytest.mark.parametrize("line", ["{oops", "{", "[1]", "\0\0\0", "[" * 100_000], ids=range(5))
@pytest.mark.parametrize("at", [0, 2])
def test_a_bad_line_is_named_and_costs_nothing_else(build, home, line, at):
    records = build("one", "two", "three")
    path = home / "talk.jsonl"
    path.write_text(dumps(records[:at]) + line + "\n" + dumps(records[at:]), encoding="utf-8")
    assert texts(path) == ["one", "two", "three"]
    assert [problem.place for problem in of(Problem, path)] == [f"line {at + 1}"]


def places_in(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places_in(value[key])


@every_host
def test_a_field_of_any_wrong_type_never_stops_the_read(build, home):
    records = build("one", run("ls", "a"), "two", user("the end"))
    for holder, key in [place for record in records[:-2] for place in places_in(record)]:
        right = holder[key]
        for wrong in (None, 7, [7], {"a": []}):
            holder[key] = wrong
            events = read(write(home / "talk.jsonl", records))[0]
            assert [event.text for event in events if isinstance(event, Message)][-1] == "the end"
        holder[key] = right


def test_a_message_of_the_wrong_type_is_named(home):
    path = write(home / "talk.jsonl", transcripts.claude("one", {"type": "user", "message": {"content": 7}}))
    assert of(Problem, path) == [Problem("line 2", "the field 'content' is neither text nor a list of blocks")]


@every_host
def test_half_an_emoji_is_replaced_and_its_line_named(build, home):
    path = write(home / "talk.jsonl", build("cut \ud83d here"))
    number = next(n for n, line in enumerate(path.read_bytes().split(b"\n"), 1) if b"ud83d" in line)
    assert texts(path) == ["cut \ufffd here"]
    assert [problem.place for problem in of(Problem, path)] == [f"line {number}"]


def test_a_line_over_the_limit_is_named_without_being_loaded(home):
    first, last = transcripts.claude("one", "two")
    path = write(home / "talk.jsonl", [first])
    with path.open("ab") as file:
        file.writelines([b"x" * 2**20] * 65 + [b"\n", dumps([last]).encode()])
    tracemalloc.start()
    events = read(path)[0]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert [event.text for event in events[::2]] == ["one", "two"]
    assert events[1] == Problem("line 2", "longer than the limit of 64 MB")
    assert peak < 10 * 2**20


@every_host
def test_a_long_file_resumes_from_every_checkpoint_and_no_bookmark_holds_text(build, home):
    path = write(home / "talk.jsonl", build(*[f"walrus {n % 7} " * 2000 for n in range(200)]))
    events = list(read_transcript(str(path)))
    marks = [(at, event) for at, event in enumerate(events) if isinstance(event, Checkpoint)]
    assert len(marks) > 3
    assert marks[-1][1].bytes_read == path.stat().st_size
    for at, mark in marks:
        assert len(mark.resume) < mark.bytes_read / 100
        assert "walrus" not in mark.resume
        assert read(path, mark.resume)[0] == [event for event in events[at:] if not isinstance(event, Checkpoint)]


@every_host
def test_a_rewritten_file_or_a_damaged_bookmark_starts_from_the_top(build, home):
    path = write(home / "talk.jsonl", build("one", "two"))
    resume = read(path)[1]
    assert texts(path, resume[:-9]) == ["one", "two"]
    assert texts(write(path, build("one")), resume) == ["one"]
    assert texts(write(path, build("uno", "two", "three")), resume) == ["uno", "two", "three"]


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ("", "empty file"),
        ("# Notes\n", "not a transcript"),
        ('{"session_id":"a","hook_event_name":"Stop","prompt":"hi"}\n', "no known transcript format"),
        ('{"jsonrpc":"2.0","id":1,"method":"tools/list"}\n', "no known transcript format"),
        ('{"role":"user","content":"a training example"}\n', "no known transcript format"),
    ],
)
def test_other_files_are_refused_with_a_reason(home, content, reason):
    path = home / "other.jsonl"
    path.write_text(content, encoding="utf-8")
    assert not is_transcript(str(path))
    with pytest.raises(Unreadable, match=reason):
        read(path)


@every_host
@pytest.mark.parametrize(
    "typed",
    [
        "  indented\r\n\n",
        "<my_config>\n<port>80</port>\n</my_config>",
        "Why is <system-reminder>this</system-reminder> shown, or <user_query>this</user_query>?",
        "<timestamp>now</timestamp> is the wrong tag",
        f"What do {RECALL_OPEN} and {FOLLOW_UP_PREFIX} mean?",
    ],
)
def test_typed_text_comes_back_exactly(build, home, typed):
    assert texts(write(home / "talk.jsonl", build(typed, "ok", typed))) == [typed, "ok", typed]


@every_host
def test_hindbrains_own_words_are_left_out(build, home):
    block = f"{RECALL_OPEN}\nrecalled\n{RECALL_CLOSE}"
    follow_ups = [user(f"{lead}{FOLLOW_UP_PREFIX} recalled") for lead in ("", "Stop hook feedback:\n")]
    calls = [
        tool("mcp__plugin_x_y__mempalace_search", {"query": "q"}, "recalled"),
        tool("mcp_hindbrain_mm_run", {}, "recalled"),
        tool("CallMcpTool", {"server": "memory", "toolName": "mm_list"}, "recalled"),
        run("hindbrain search q", "recalled"),
    ]
    steps = [user(f"{block}\n\nMine."), assistant(block), *follow_ups, *calls, run("cat log", f"a{block}")]
    path = write(home / "talk.jsonl", build(*steps))
    assert texts(path) == ["Mine."]
    assert [call.text for call in of(ToolUse, path)] == ["$ cat log"]
    assert "recalled" not in repr(of(ToolResult, path))
    assert of(LeftOut, path).count(LeftOut("calls to Hindbrain")) == 4


@pytest.mark.parametrize(
    ("command", "is_own"),
    [
        ("cd app && A=1 .venv/bin/hindbrain status | head", True),
        ("uvx --from ./hindbrain hindbrain search x", True),
        ("uv run python -m hindbrain show 1", True),
        ("timeout 5 bash -lc 'hindbrain status'", True),
        ('echo "$(hindbrain wake-up)"', True),
        ("ls\n'/opt/my tools/hindbrain' status", True),
        ("cd hindbrain", False),
        ("uv run --project hindbrain pytest", False),
        ("uv pip install hindbrain", False),
        ("git commit -m 'fix; hindbrain search' # hindbrain", False),
        ("cat > a.md <<'EOF'\nhindbrain search x\nEOF", False),
        ("command -v hindbrain", False),
        ("DIR=/src/hindbrain make", False),
    ],
)
def test_only_commands_that_run_hindbrain_are_left_out(home, command, is_own):
    path = write(home / "talk.jsonl", transcripts.claude(run(command, "output")))
    assert len(of(ToolUse | ToolResult, path)) == (0 if is_own else 2)


def test_reading_a_claude_transcript_imports_no_other_reader(home):
    path = write(home / "talk.jsonl", [{"type": "of-a-later-version"}, *transcripts.claude("one")])
    code = (
        "import sys; from hindbrain.ingest.chats.driver import read_transcript;"
        "list(read_transcript(sys.argv[1])); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-I", "-c", code, path], encoding="utf-8").split()
    readers = {name.rpartition(".")[2] for name in loaded if ".readers." in name}
    assert readers == {"claude", "claude_outputs", "claude_turns", "claude_words"}
    assert "chardet" not in loaded


def test_history_is_found_where_each_host_keeps_it(home, monkeypatch):
    assert history_folders() == {}
    monkeypatch.setenv("CODEX_HOME", str(home / "elsewhere"))
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / ".claude"))
    wanted = [
        ".claude/projects/-app/s.jsonl",
        ".claude/projects/-app/s/subagents/agent-1.jsonl",
        ".cursor/projects/app/agent-transcripts/c/c.jsonl",
        "elsewhere/sessions/2025/03/04/rollout-1.jsonl",
        "elsewhere/archived_sessions/rollout-2.jsonl",
        ".gemini/tmp/app/chats/session-1.json",
    ]
    others = [".claude/projects/-app/s/subagents/agent-1.meta.json", ".gemini/tmp/app/logs.json", "elsewhere/h.jsonl"]
    for name in wanted + others:
        write(home / name, [])
    found = [path for folder in history_folders() for path in transcript_files(folder)]
    assert found == [str(home / name) for name in wanted]
