import json
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hindbrain.base.errors import HindbrainError
from hindbrain.base.marks import RECALL_CLOSE, RECALL_OPEN
from hindbrain.base.settings import load_settings
from hindbrain.operations.mine import mine
from hindbrain.operations.search import search
from hindbrain.operations.session import Palace, Session
from hindbrain.palace.records import Filter
from support.commands import files_holding, texts_found
from support.transcripts import HOSTS, append, assistant, claude, codex, cursor, dumps, gemini, run, tool, user, write

each_host = pytest.mark.parametrize("host", HOSTS)


def drawers(session):
    found = session.store.drawers.get(session.store.drawers.ids(Filter()))
    return sorted(found.values(), key=lambda drawer: (drawer.conversation, drawer.position))


def texts(session):
    return [drawer.text for drawer in drawers(session)]


def after_each(versions, folder):
    """What a new palace holds once it has mined each version of one file."""
    folder = Path(tempfile.mkdtemp(dir=folder))
    with Palace(load_settings(str(folder / "palace.db"))) as palace:
        session = Session(palace)
        for version in versions:
            (folder / "talk.jsonl").write_bytes(version)
            mine(session, [str(folder / "talk.jsonl")])
        return [(d.id, d.wing, d.speaker, d.text, dict(d.details)) for d in drawers(session)]


@each_host
def test_200_rounds_of_appending_give_the_drawers_of_one_mine(host, tmp_path):
    records = HOSTS[host](*(run("make", f"built {n}") if n % 5 == 4 else f"step {n % 7}" for n in range(200)))
    rounds = (dumps(records[: len(records) * n // 200]).encode() for n in range(1, 201))
    at_once = after_each([dumps(records).encode()], tmp_path)
    assert len(at_once) == 200
    assert after_each(rounds, tmp_path) == at_once


STEPS = st.one_of(
    st.builds(user, st.sampled_from(["yes", "Đà Nẵng 🎉", "go on\nplease"])),
    st.builds(assistant, st.sampled_from(["yes", "Done.", "部署"])),
    st.builds(run, st.sampled_from(["make", "ls"]), st.sampled_from(["", "ok", None]), failed=st.booleans()),
)


@each_host
@settings(max_examples=20)
@given(steps=st.lists(STEPS, min_size=1, max_size=8), cuts=st.lists(st.integers(1, 999), min_size=1, max_size=6))
def test_any_way_of_cutting_a_transcript_into_appends_gives_the_same_drawers(host, tmp_path, steps, cuts):
    whole = dumps(HOSTS[host](user("Begin."), *steps)).encode()
    ends = [len(whole) * cut // 1000 for cut in cuts]
    ends += [whole.index(b"\n", end) + end % 2 for end in ends]
    at_once = after_each([whole], tmp_path)
    assert len(at_once) == len(steps) + 1
    assert after_each([*(whole[:end] for end in sorted(ends)), whole], tmp_path) == at_once


@each_host
def test_a_copy_of_a_transcript_adds_nothing(host, session, home):
    write("a/talk.jsonl", HOSTS[host]("yes", "Done.", "yes", run("make", "ok")))
    shutil.copytree("a", "b")
    assert [mine(session, [folder])["added"] for folder in "ab"] == [4, 0]


@each_host
def test_a_half_written_line_and_then_a_shorter_file_lose_and_double_nothing(host, session):
    path, whole = Path("talk.jsonl"), dumps(HOSTS[host]("first", "second", "third")).encode()
    path.write_bytes(whole[: whole.rindex(b"third") + 2])
    assert "problems" not in mine(session, ["talk.jsonl"])
    path.write_bytes(whole)
    mine(session, ["talk.jsonl"])
    assert texts(session) == ["first", "second", "third"]
    write(path, HOSTS[host]("first"))
    mine(session, ["talk.jsonl"])
    write(path, HOSTS[host]("first", "second", "third", "fourth"))
    mine(session, ["talk.jsonl"])
    assert texts(session) == ["first", "second", "third", "fourth"]


def test_a_bad_line_and_half_an_emoji_are_named_and_all_else_is_stored(session):
    for n in range(5):
        write(f"talks/{n}.jsonl", claude(f"ask {n}", "half \ud83d" if n == 3 else f"answer {n}", session=f"s{n}"))
    first, second = Path("talks/1.jsonl").read_bytes().splitlines(keepends=True)
    Path("talks/1.jsonl").write_bytes(first + b'{"type": oops\n' + second)
    reply = mine(session, ["talks"])
    assert reply["added"] == 10
    assert "half \ufffd" in texts(session)
    assert "1.jsonl, line 2" in reply["output"]
    assert "3.jsonl, line 2" in reply["output"]


@pytest.mark.parametrize("records", [[{"event": "click", "x": 1}], codex(), gemini()])
def test_a_file_with_no_messages_is_warned_of_each_time_and_not_stored(session, records):
    write("odd.jsonl", records)
    for _ in range(2):
        output = mine(session, ["odd.jsonl"])["output"]
        assert "Skipped 1" in output
        assert "odd.jsonl" in output
    assert texts(session) == []


def test_boilerplate_summaries_and_recalled_text_are_never_filed_as_said(session):
    original = "We chose the walrus queue."
    write("talks/first.jsonl", claude(original))
    for n in range(5):
        mine(session, ["talks"])
        recalled = "\n".join(texts_found(session, "walrus"))
        records = claude(
            user(f"Summary: {recalled}"),
            user(f"<system-reminder>\n{recalled}\n</system-reminder>"),
            user(f"{RECALL_OPEN}\n{recalled}\n{RECALL_CLOSE}\nCarry on."),
            tool("mcp__hindbrain__mempalace_search", {"query": "walrus"}, recalled),
            run("hindbrain search walrus", recalled),
            session=f"round-{n}",
        )
        records[0]["isCompactSummary"] = True
        write(f"talks/{n}.jsonl", records)
    assert "compaction summaries (1)" in mine(session, ["talks"])["output"]
    assert texts(session) == [original] + ["Carry on."] * 5
    assert texts_found(session, "walrus") == [original]


@pytest.mark.parametrize("host", ["claude", "codex", "gemini"])
def test_a_result_that_comes_in_a_later_capture_completes_its_call_and_is_found(host, session):
    early = HOSTS[host]("Deploy it.", run("make deploy", None))
    late = HOSTS[host]("Deploy it.", run("make deploy", "EADDRINUSE: port taken", failed=True))
    write("talk.jsonl", early)
    mine(session, ["talk.jsonl"])
    assert texts_found(session, "EADDRINUSE") == []
    write("talk.jsonl", late)
    assert "Completed 1 tool call" in mine(session, ["talk.jsonl"])["output"]
    (hit,) = search(session, "EADDRINUSE")["results"]
    assert (hit["outcome"], len(drawers(session))) == ("failed", 2)
    assert hit["text"].startswith("$ make deploy")
    assert "EADDRINUSE: port taken" in hit["text"]


def test_long_output_is_cut_after_redaction_and_keeps_its_error_line(session, home):
    key = "-----BEGIN RSA PRIVATE" + " KEY-----\n" + ("Zq9xKw7P" * 8 + "\n") * 100 + "-----END RSA PRIVATE KEY-----\n"
    filler = "compiled a unit\n" * 3_000
    output = f"start\n{filler[:6_000]}{key}{filler}error: ZEBRA_LINK missing\n{filler}{key}{filler[:6_000]}end"
    write("talk.jsonl", claude("Build.", run("make", output)))
    mine(session, ["talk.jsonl"])
    text = texts(session)[1]
    assert len(text) <= 20_000 + len("$ make\n")
    assert all(part in text for part in ("start", "characters cut", "[redacted:", "\nend"))
    assert files_holding(home / ".hindbrain", "Zq9xKw7P") == []
    hit = search(session, "ZEBRA_LINK")["results"][0]
    assert (hit["call"], hit["more"]) == ("$ make", True)


def test_with_no_path_each_hosts_history_is_filed_under_its_project_and_left_unchanged(session, home):
    for name in ("shop", "blog"):
        (home / name / ".git").mkdir(parents=True)
    paths = [
        write(home / ".claude/projects/p/a.jsonl", claude("from claude", cwd=home / "shop")),
        write(home / ".codex/sessions/2025/rollout-a.jsonl", codex("from codex", cwd=home / "blog")),
        write(home / ".cursor/projects/p/agent-transcripts/c/c.jsonl", cursor("from cursor")),
        write(home / ".gemini/tmp/p/chats/session-a.jsonl", gemini("from gemini")),
    ]
    before = [(path.read_bytes(), path.stat().st_ctime_ns) for path in paths]
    assert mine(session, [])["added"] == 4
    wings = {drawer.text: drawer.wing for drawer in drawers(session)}
    assert (wings["from claude"], wings["from codex"]) == ("shop", "blog")
    assert [(path.read_bytes(), path.stat().st_ctime_ns) for path in paths] == before
    again = mine(session, [])
    assert (again["added"], again["files_read"], again["files_unchanged"]) == (0, 0, 4)


def test_with_no_path_and_no_history_the_summary_says_so(session):
    assert "No history" in mine(session, [])["output"]


def test_a_conversation_outlives_its_transcript(session):
    path = write("talks/a.jsonl", claude("Keep me."))
    mine(session, ["talks"])
    path.unlink()
    mine(session, ["talks"])
    assert texts_found(session, "keep") == ["Keep me."]


def test_a_dry_run_counts_what_a_real_one_adds_and_stores_nothing(session):
    write("talk.jsonl", claude("Build.", run("make", "ok"), "Built."))
    dry = mine(session, ["talk.jsonl"], dry_run=True)
    assert "Would add 3 drawers" in dry["output"]
    assert texts(session) == []
    assert mine(session, ["talk.jsonl"])["wings"] == dry["wings"] == {"app": 3}


def test_a_limit_stops_early_and_says_so_only_when_files_are_left(session):
    for n in range(4):
        write(f"talks/{n}.jsonl", claude("Hello.", session=f"s{n}"))
    replies = [mine(session, ["talks"], limit=2) for _ in range(2)]
    assert [(reply["added"], "stopped at the limit" in reply["output"]) for reply in replies] == [(2, True), (2, False)]


def test_a_wing_overrides_only_for_new_conversations(session):
    write("talk.jsonl", claude("one"))
    mine(session, ["talk.jsonl"], wing="first")
    append("talk.jsonl", claude("one", "two")[1:])
    reply = mine(session, ["talk.jsonl"], wing="second")
    assert reply["wings"] == {"first": 1}
    assert "stay there" in reply["output"]


def test_progress_only_grows_and_ends_at_the_total_when_paths_overlap(session):
    for n in range(3):
        write(f"talks/{n}.jsonl", claude("Hello.", session=f"s{n}"))
    reports = []
    mine(session, ["talks/0.jsonl", "talks"], progress=lambda *report: reports.append(report))
    seen = [done / total for stage, done, total in reports if stage == "Reading"]
    assert seen == sorted(seen)
    assert seen.index(1) >= len(seen) - 2


@pytest.mark.parametrize(
    ("paths", "options", "cause"),
    [
        (["nowhere"], {}, "does not exist"),
        ([""], {}, "blank"),
        (["a\0b"], {}, "NUL"),
        (["a\ud83db"], {}, "not valid"),
        (["."], {"mode": "all"}, "convos, projects"),
        ([], {"wing": "app"}, "Name a path"),
    ],
)
def test_a_bad_request_is_refused_with_its_cause(session, paths, options, cause):
    with pytest.raises(HindbrainError, match=cause):
        mine(session, paths, **options)


def test_a_transcript_inside_a_project_is_not_stored_as_prose(session):
    write("app/talk.jsonl", claude("Hello."))
    Path("app/package.json").write_text(json.dumps({"name": "app"}), encoding="utf-8")
    assert "--mode convos" in mine(session, ["app"])["output"]
    assert texts(session) == ['{"name": "app"}']
