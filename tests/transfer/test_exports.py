import json
import shutil
from pathlib import Path

import pytest

from hindbrain.base.errors import HindbrainError
from hindbrain.base.settings import load_settings
from hindbrain.cli.exports import export_file, export_markdown
from hindbrain.operations.diary import write_diary
from hindbrain.operations.drawers import get_drawer
from hindbrain.operations.erasure import delete_drawer
from hindbrain.operations.facts import add_fact, invalidate_fact, query_facts
from hindbrain.operations.mine import mine
from hindbrain.operations.notes import add_drawer, update_drawer
from hindbrain.operations.session import Palace, Session
from hindbrain.operations.transfer import import_path
from support import tunnels
from support.commands import hindbrain, texts_found
from support.transcripts import claude, run, write

RELEASED = Path(__file__).parents[1] / "fixtures"


@pytest.fixture
def other(home):
    with Palace(load_settings(str(home / "other.db"))) as palace:
        yield Session(palace)


@pytest.fixture
def filled(session, home):
    talk = claude("Đà Nẵng 部署 🎉\u2028\r\nline", "<script>alert(1)</script>", run("ls", "```\nboom", failed=True))
    (home / "site").mkdir()
    (home / "site" / "a.py").write_text("print('walrus')\n", encoding="utf-8")
    mine(session, [str(write(home / "talk.jsonl", talk)), "site"])
    note = add_drawer(session, "The timeout is 30.", "../App/x", "con")["drawer_id"]
    delete_drawer(session, add_drawer(session, "xylograph", "app")["drawer_id"])
    write_diary(session, "me", "Did things.")
    add_fact(session, "api", "uses", "Postgres", "2025-01-01", wing="app", source_drawer_id=note)
    tunnels.create_tunnel(session, "app", "conversations", "site", "general", "see also")
    export_file(session, "all.jsonl")
    return home / "all.jsonl"


def exported(session):
    return Path(export_file(session, "again.jsonl")["path"]).read_bytes()


def copy(source, target):
    return import_path(target, export_file(source, "copy.jsonl")["path"])


def test_an_import_into_an_empty_palace_exports_the_same_and_repeating_it_adds_nothing(filled, other):
    assert import_path(other, str(filled))["drawers"] == 6
    again = import_path(other, str(filled))
    assert (again["drawers"], again["facts"], again["updated"], again["passed_over"]) == (0, 0, 0, 8)
    assert exported(other) == filled.read_bytes()
    assert texts_found(other, "walrus") == ["print('walrus')\n"]


def test_a_wings_export_holds_that_wing_alone_with_its_tombstones(filled, session):
    lines = hindbrain("export", "-", "--wing", "app").stdout.splitlines()
    kinds = ["header", "wing", "tombstone", "drawer", "drawer", "drawer", "conversation", "fact", "tunnel", "end"]
    assert [json.loads(line)["type"] for line in lines] == kinds


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("\n", "\r\n\r\n").encode(),
        lambda text: "\n".join(json.dumps(json.loads(line), indent="\t") for line in text.splitlines()).encode(),
    ],
)
def test_an_export_that_was_saved_another_way_gives_the_same(filled, other, home, resave):
    (home / "resaved").write_bytes(resave(filled.read_text(encoding="utf-8")))
    assert import_path(other, "resaved")["success"]
    assert exported(other) == filled.read_bytes()


def test_a_cut_export_is_named_and_the_whole_one_completes_it(filled, other, home):
    (home / "cut").write_bytes(filled.read_bytes()[:1500])
    done = hindbrain("import", "cut", "--palace", "other.db")
    assert done.returncode == 1
    assert "cut, line" in done.stdout
    assert "cut short" in done.stdout
    import_path(other, str(filled))
    assert exported(other) == filled.read_bytes()


@pytest.mark.parametrize(
    "change", [{"text": 3}, {"id": ""}, {"kind": "x"}, {"kind": "file"}, {"said_at": "x"}, {"details": {"edited": 1}}]
)
def test_a_bad_record_is_named_and_costs_no_other(other, home, change):
    good = {
        "type": "drawer",
        "id": "a",
        "wing": "w",
        "room": "r",
        "kind": "note",
        "text": "token=a1B2c3D4e5F6g7",
        "x": 1,
    }
    header = {"type": "header", "format": "hindbrain-export", "version": 1}
    reply = import_path(other, str(write(home / "x", [header, good | change, good, {"type": "end", "records": 2}])))
    assert [problem.split(":")[0] for problem in reply["problems"]] == [f"{home / 'x'}, line 2"]
    assert get_drawer(other, "a")["content"] == "token=[redacted:token]"


@pytest.mark.parametrize(
    ("text", "reason"),
    [("", "empty"), ("hello\n", "not a Hindbrain"), ('{"format":"hindbrain-export","version":3}\n', "newer")],
)
def test_a_wrong_file_is_refused(session, home, text, reason):
    (home / "x").write_text(text, encoding="utf-8")
    with pytest.raises(HindbrainError, match=reason):
        import_path(session, "x")


def test_an_export_overwrites_nothing_but_an_export(filled, session):
    with pytest.raises(HindbrainError, match="left alone"):
        export_file(session, session.store.location)
    with pytest.raises(HindbrainError, match="not an empty folder"):
        export_markdown(session, "site")


def test_edits_endings_results_and_forgetting_all_travel_and_an_old_export_undoes_none(session, other, home):
    edited, gone = (add_drawer(session, text, "app")["drawer_id"] for text in ("Timeout 30", "xylograph"))
    add_fact(session, "api", "uses", "Redis")
    mine(session, [str(write(home / "talk.jsonl", claude(run("make", None))))])
    old = export_file(session, "old.jsonl")["path"]
    copy(session, other)
    update_drawer(session, edited, "Timeout 60")
    delete_drawer(session, gone)
    invalidate_fact(session, "api", "uses", "Redis")
    mine(session, [str(write(home / "talk.jsonl", claude(run("make", "built"))))])
    reply = copy(session, other)
    import_path(other, old)
    assert (reply["updated"], reply["forgotten"]) == (3, 1)
    assert sorted(texts_found(other, "timeout xylograph make")) == ["$ make\n\nbuilt", "Timeout 60"]
    assert query_facts(other, "api")["active_facts"] == []


def test_rival_edits_are_both_kept_in_both_palaces(session, other):
    note = add_drawer(session, "Timeout 30", "app")["drawer_id"]
    copy(session, other)
    update_drawer(session, note, "Timeout 60")
    update_drawer(other, note, "Timeout 90")
    for source, target in [(session, other), (other, session)] * 2:
        copy(source, target)
    assert [sorted(texts_found(each, "timeout")) for each in (session, other)] == [["Timeout 60", "Timeout 90"]] * 2


def test_markdown_stays_in_its_folder_and_keeps_markup_inert(filled, session, home):
    export_markdown(session, "pages")
    pages = {str(p.relative_to(home / "pages")): p.read_text(encoding="utf-8") for p in home.glob("pages/**/*.md")}
    assert len(pages) == 6
    (talk,) = (text for name, text in pages.items() if name.startswith("app/conversations/2025-03-04"))
    assert "## user · 2025-03-04 10:00\n\nĐà Nẵng" in talk
    assert "```\n<script>alert(1)</script>\n```" in talk
    assert "· failed\n\n````\n$ ls" in talk
    assert "- api → uses → Postgres (from 2025-01-01)" in pages["app/facts.md"]


@pytest.mark.parametrize("released", sorted(RELEASED.glob("format-*.db")), ids=lambda path: path.stem)
def test_a_palace_and_an_export_of_every_released_format_open_whole(released, home, other):
    shutil.copy(released, home / "old.db")
    import_path(other, str(released.with_suffix(".jsonl")))
    with Palace(load_settings("old.db")) as palace:
        old = Session(palace)
        assert exported(old) == exported(other)
        kept = [json.loads(line) for line in exported(old).splitlines()]
        for line in released.with_suffix(".jsonl").read_bytes().splitlines()[1:-1]:
            assert any(json.loads(line).items() <= record.items() for record in kept), "Records may only gain fields."
        assert texts_found(old, "ferry timeout")[0] == "The ferry timeout is 60 seconds."
        assert get_drawer(old, "drawer_old_1")["content"] == "An imported note."
        palace.store.index.check()


def test_exported_file_parts_follow_their_files(session, other, home):
    (project := home / "site").mkdir()
    for name in ("changed", "gone"):
        (project / f"{name}.md").write_text(f"The {name} timetable.", encoding="utf-8")
    mine(session, [str(project)])
    path = export_file(session, str(home / "out.jsonl"))["path"]
    (project / "changed.md").write_text("A newer timetable.", encoding="utf-8")
    (project / "gone.md").unlink()
    assert import_path(other, path)["drawers"] == 2
    for each in (session, other):
        mine(each, [str(project)])
        assert import_path(each, path)["drawers"] == 0
        assert texts_found(each, "timetable") == ["A newer timetable."]


def by_hand(path, *records, line_end="\n"):
    header, end = (
        {"type": "header", "format": "hindbrain-export", "version": 1},
        {"type": "end", "records": len(records)},
    )
    path.write_bytes("".join(json.dumps(record) + line_end for record in (header, *records, end)).encode())
    return str(path)


def test_a_hand_made_export_has_its_zones_converted_and_its_gaps_named(session, home):
    note = {"type": "drawer", "id": "n", "wing": "w", "room": "r", "kind": "note", "text": "Late."}
    fact = {"type": "fact", "id": "f", "wing": "", "subject": "api", "predicate": "uses", "object": "Go"}
    path = by_hand(
        home / "in.jsonl",
        note | {"said_at": "2025-03-04T23:00:00-05:00", "changed_at": "2025-03-05T06:00:00.25+01:00"},
        fact | {"valid_from": "2025-03-04 12:00+02:00"},
        note | {"id": "part", "kind": "file", "details": {"lines": "1-2"}},
        note | {"id": "blank", "text": " "},
        {"type": "tombstone", "kind": "Drawer", "key": "n", "forgotten_at": "2025-03-04"},
    )
    assert [problem.removeprefix(path) for problem in import_path(session, path)["problems"]] == [
        ", line 4: part of a file without its source, path or lines",
        ", line 5: a drawer without text",
        ", line 6: a tombstone of an unknown kind",
    ]
    assert get_drawer(session, "n")["authored_at"] == "2025-03-05T04:00:00Z"
    assert session.store.drawers.get(["n"])["n"].changed_at == "2025-03-05T05:00:00.250000Z"
    assert query_facts(session, "api")["facts"][0]["valid_from"] == "2025-03-04T10:00:00Z"


def test_lines_that_end_in_cr_alone_are_named_as_the_cause(session, home):
    with pytest.raises(HindbrainError, match="end in CR alone"):
        import_path(session, by_hand(home / "in.jsonl", line_end="\r"))
    talk = write(home / "talk.jsonl", claude("Why?", "Because."))
    talk.write_bytes(talk.read_bytes().replace(b"\n", b"\r"))
    assert "end in CR alone" in mine(session, [str(talk)])["output"]
