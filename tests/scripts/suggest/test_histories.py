"""Whole histories, in each host's own format, with helpers as an agent writes them again: alike, not the same."""

# ruff: noqa: E501

import pytest

from hindbrain.operations.mine import mine
from hindbrain.operations.suggestions import suggest
from hindbrain.scripts.suggest import groups
from support.transcripts import claude, codex, cursor, run, tool, write

ROUTINE = [
    run("git status --short && git log --oneline -5"),
    run("cd /projects/app && python -m pytest -q tests 2>&1 | tail -20"),
    run("python -c 'import sys; print(sys.version, sys.executable, sys.path)'"),
    run("find . -name '*.py' -not -path './.venv/*' | xargs grep -l TODO | sort | head -50"),
    run("for i in 1 2 3; do npm test -- --runInBand && break; sleep 2; done"),
    run(
        "cat > src/util.py <<'EOF'\nimport re\ndef slug(text):\n    return re.sub(r'\\W+', '-', text.lower()).strip('-')\nEOF\npython src/util.py"
    ),
]


def heredoc(code):
    return [run(f"python3 - <<'EOF'\n{code}\nEOF", "ok")]


def scratch(path, code):
    return [tool("Write", {"file_path": path, "content": code}), run(f"python3 {path}", "ok")]


COUNT = """import json
from collections import Counter
counts = Counter()
with open("logs/api.jsonl") as f:
    for line in f:
        counts[json.loads(line)["status"]] += 1
for key, n in counts.most_common(10):
    print(key, n)"""
RECOUNT = """import json, collections
c = collections.Counter()
with open('/var/log/worker.jsonl') as fh:
    for l in fh:
        c[json.loads(l)['level']] += 1
for k, v in c.most_common(5):
    print(k, v)"""
TABLES = """import sqlite3
con = sqlite3.connect("data/app.db")
for (name,) in con.execute("select name from sqlite_master where type='table'").fetchall():
    print(name, con.execute(f"select count(*) from {name}").fetchone()[0])"""
LINKS = """import re, pathlib
bad = []
for page in pathlib.Path("docs").rglob("*.md"):
    for link in re.findall(r"\\]\\(([^)#]+)", page.read_text()):
        if not link.startswith("http") and not (page.parent / link).exists():
            bad.append((page, link))
for page, link in bad:
    print(f"{page}: {link}")
print(len(bad), "broken")"""
SAME = {
    "heredoc": (heredoc(COUNT), heredoc(RECOUNT)),
    "three lines": (
        heredoc(TABLES),
        [
            run(
                'python -c "'
                + TABLES.replace("con.", "db.").replace("con =", "db =").replace('"', '\\"').replace("app.db", "b.db")
                + '"'
            )
        ],
    ),
    "one line": (
        [
            run(
                """python3 -c "import base64,json,sys; p=sys.argv[1].split('.')[1]; print(json.dumps(json.loads(base64.urlsafe_b64decode(p+'==')),indent=2))" $T"""
            )
        ],
        [
            run(
                """python -c 'import sys, json, base64; body = sys.argv[1].split(".")[1]; print(json.dumps(json.loads(base64.urlsafe_b64decode(body + "===")), indent=4))' $JWT"""
            )
        ],
    ),
    "node": (
        [
            run(
                """node -e 'const a=require("./en.json"),b=require("./de.json");console.log(Object.keys(a).filter(k=>!(k in b)).join("\\n"))'"""
            )
        ],
        [
            run(
                '''node -e "const base = require('./i18n/en.json'); const other = require('./i18n/fr.json'); console.log(Object.keys(base).filter((key) => !(key in other)).join(', '))"'''
            )
        ],
    ),
    "jq": (
        [
            run(
                """jq -r '.items[] | select(.state == "failed") | .owner' runs.json | sort | uniq -c | sort -rn | head"""
            )
        ],
        [
            run(
                """cat out/jobs.json | jq -r '.jobs[] | select(.status == "error") | .queue' | sort | uniq -c | sort -rn | head -20"""
            )
        ],
    ),
    "awk": (
        [
            run(
                """awk -F, 'NR>1 {sum[$2]+=$5; n[$2]++} END {for (k in sum) printf "%s %.2f\\n", k, sum[k]/n[k]}' sales.csv | sort -k2 -rn"""
            )
        ],
        [
            run(
                """awk -F';' 'NR>1 {t[$1]+=$3; c[$1]++} END {for (r in t) printf "%s\\t%.1f\\n", r, t[r]/c[r]}' data/times.csv | sort -k2 -rn"""
            )
        ],
    ),
    "another query": (
        heredoc(
            'import sqlite3\ncon = sqlite3.connect("a.db")\nfor row in con.execute("select email from users where banned order by id").fetchall():\n    print(row)'
        ),
        heredoc(
            'import sqlite3\ncon = sqlite3.connect("a.db")\nfor row in con.execute("pragma table_info(orders)").fetchall():\n    print(row)'
        ),
    ),
    "file": (
        scratch("/tmp/links.py", LINKS),
        heredoc(
            LINKS.replace("page", "md").replace("docs", "site").replace("bad", "dead")
            + "\nraise SystemExit(bool(dead))"
        ),
    ),
}
DIFFERENT = {
    "json": (
        heredoc(
            'import json\nwith open("a.json") as f:\n    data = json.load(f)\nfor row in data["users"]:\n    print(row["email"])'
        ),
        heredoc(
            'import json\nwith open("b.json") as f:\n    data = json.load(f)\ndata["version"] = "2"\nprint(json.dumps(data))'
        ),
    ),
    "sql": (
        heredoc(TABLES),
        heredoc(
            'import sqlite3\ncon = sqlite3.connect("a.db")\ncon.execute("delete from sessions where expired")\ncon.commit()'
        ),
    ),
    "pipes": (
        [run("git log --format=%an --since=2024-01-01 | sort | uniq -c | sort -rn | head -10")],
        [run("cut -d' ' -f1 /var/log/nginx/access.log | sort | uniq -c | sort -rn | head -10")],
    ),
}


@pytest.fixture
def any_size(monkeypatch):
    """Short samples show how code is grouped, though they are not worth saving."""
    monkeypatch.setattr(groups, "_LEAST_EFFORT", 0)
    monkeypatch.setattr(groups, "_FEWEST_LINES", 1)


def suggested_from(session, folder, first, second, other=codex):
    write(folder / "a.jsonl", claude("Look.", *ROUTINE, *first, "Done."))
    write(folder / "b.jsonl", other("Look again.", *second, *ROUTINE, "Done."))
    mine(session, [str(folder)])
    return [each["code"] for each in suggest(session)["suggestions"]]


@pytest.mark.parametrize("name", SAME)
def test_a_helper_written_again_in_another_host_is_the_one_suggestion(any_size, session, tmp_path, name):
    assert len(suggested_from(session, tmp_path, *SAME[name], other=cursor if name == "jq" else codex)) == 1


@pytest.mark.parametrize("name", DIFFERENT)
def test_routine_work_and_helpers_that_only_look_alike_are_not_suggested(any_size, session, tmp_path, name):
    assert suggested_from(session, tmp_path, *DIFFERENT[name]) == []


@pytest.mark.parametrize("name", SAME)
def test_a_one_liner_or_a_few_short_lines_are_not_worth_saving(session, tmp_path, name):
    assert len(suggested_from(session, tmp_path, *SAME[name])) == (name in ("heredoc", "three lines", "file"))


def test_the_fields_and_the_file_of_a_filter_are_what_varied(any_size, session, tmp_path):
    suggested_from(session, tmp_path, *SAME["jq"])
    varied = [set(values) for values in suggest(session)["suggestions"][0]["varied"]]
    assert {".owner", ".queue"} in varied and {"runs.json", "out/jobs.json"} in varied
