from hindbrain.operations.transfer import import_path
from hindbrain.palace.records import Details, Drawer, Fact, Filter, Tombstone, Tunnel, Wing
from hindbrain.transfer.export_format import export_lines
from support.commands import files_holding

SECRET = "q7Zp2LxV9mKc4TbW8nRd3YhF6sJg1AeU5oNi"
TOKEN = f"see gh{'p'}_{SECRET}"
# These are checked against a fixed form or vocabulary, or name the record, so no text can stand in them.
FIXED = {"id", "key", "kind", "said_at", "changed_at", "forgotten_at", "created_at", "valid_from", "valid_to"}


def planted(record):
    """With the token in every string that can hold text."""
    strings = [name for name, value in record._asdict().items() if isinstance(value, str) and name not in FIXED]
    return record._replace(**dict.fromkeys(strings, TOKEN))


def imported(session, home, records):
    (home / "given.jsonl").write_bytes(b"".join(export_lines(records)))
    reply = import_path(session, str(home / "given.jsonl"), embed=False)
    (home / "given.jsonl").unlink()
    return reply


def test_a_token_in_any_string_of_any_record_reaches_no_file(session, home):
    details = dict.fromkeys(Details.__annotations__, TOKEN) | {"call_chars": 3, "aliases": [TOKEN], "edited": [TOKEN]}
    details |= {"nested": {"list": [{"deep": TOKEN}], TOKEN: 1}, TOKEN: "as a key"}
    records = [
        Wing(TOKEN, [TOKEN]),
        planted(Tombstone("drawer", "gone", "2025-03-04")),
        planted(Drawer("d", "", "", "note", "", changed_at="2025-03-04", details=details)),
        planted(Fact("f", "", "", "", "")),
        planted(Tunnel("t", "", "", "", "")),
    ]
    reply = imported(session, home, records)
    assert [reply[key] for key in ("success", "drawers", "facts", "tunnels")] == [True, 1, 1, 1]
    assert files_holding(home, "redacted:github-token")
    assert files_holding(home, SECRET) == []


def test_an_import_keeps_a_drawer_whose_details_are_not_text(session, home):
    details = {"topic": 7, "tool": None, "pinned": True, "extra": {"scores": [1, 2.5]}}
    assert imported(session, home, [Drawer("d", "app", "notes", "diary", "Kept.", details=details)])["success"]
    (drawer,) = session.store.drawers.each(Filter())
    assert (drawer.text, drawer.details) == ("Kept.", {"topic": "7", "pinned": True, "extra": {"scores": [1, 2.5]}})
