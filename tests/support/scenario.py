"""One day's use of an invented palace: every tool, every command with --json, and every route of the team server.

It notes the keys of each reply, and is arranged so that optional keys appear. The release's keys were recorded from
these very steps, so add steps at the end and change none.
"""

import json
import subprocess
from pathlib import Path

import httpx2

from support import transcripts
from support.commands import COMMAND, git, hindbrain
from support.stdio_client import stdio_client
from support.tally_helper import tally_command
from support.transcripts import assistant, run, user

# The keys of these objects are data, such as the names of wings. The number is how many levels are so.
_MAPS = {"wings": 1, "rooms": 1, "taxonomy": 2, "rooms_per_wing": 1, "skipped": 1, "linked_facts": 1, "by_source": 1}

# Arguments that no schema lists: MemPalace's, which are ignored, and other names for listed ones.
_UNLISTED = {
    "search": {
        "max_distance": 1.5,
        "candidate_strategy": "union",
        "cli_compatible": True,
        "include_media": False,
        "query_task": "search",
        "context": "background",
    },
    "mine": {"agent": "ann", "extract": "general", "include_ignored": ["a"], "include_subagents": True},
    "kg_add": {"source_closet": "closet"},
    "checkpoint": {"dedup_threshold": 0.9},
    "diary_write": {"content": "Repainted the gangway."},
}

SCRIPT = "import sys\nprint(sys.argv[1].upper())\n"
SCRIPT_TEST = """import os, subprocess, sys
assert subprocess.check_output([sys.executable, os.environ["MM_SCRIPT"], "ahoy"]).strip() == b"AHOY"
"""
SCRIPT_USAGE = "shout.py WORD — shout a word in capital letters [pure]"
_LOG = "".join(f"step {number}: compiled module number {number} without trouble\n" for number in range(60))
_NOTE = "The ferry leaves from pier four."


def key_paths(value, path="", data_levels=0):
    if isinstance(value, list):
        for item in value:
            yield from key_paths(item, f"{path}[]")
    elif isinstance(value, dict):
        for key, inner in value.items():
            place = f"{path}.{'*' if data_levels else key}".lstrip(".")
            yield place
            yield from key_paths(inner, place, data_levels - 1 if data_levels else _MAPS.get(key, 0))


class Observer:
    """Makes calls, and keeps a line for each thing that they show."""

    def __init__(self, client, project):
        self.client, self.project, self.lines = client, project, set()

    def note(self, name, reply):
        self.lines |= {name, *(f"{name}: {path}" for path in key_paths(reply))}
        return reply

    def tool(self, name, /, **arguments):
        name = name if name.startswith("mm_") else f"mempalace_{name}"
        return self.note(name, self.client.call(name, **arguments))

    def tool_with_unlisted(self, name, /, **arguments):
        self.lines |= {f"mempalace_{name}: accepts {argument}" for argument in _UNLISTED[name]}
        return self.tool(name, **arguments, **_UNLISTED[name])

    def command(self, name, *arguments, **options):
        done = hindbrain(*name.split(), *arguments, "--json", cwd=self.project, **options)
        assert done.returncode in (0, 1) and done.stdout, f"hindbrain {name} failed: {done.stderr}"
        return self.note(f"hindbrain {name}", json.loads(done.stdout))


def play():
    project = _project()
    with stdio_client([*COMMAND, "--tools", "all"], cwd=project) as client:
        observer = Observer(client, project)
        for part in (_mine, _notes, _facts, _scripts, _search, _tunnels, _hooks, _team, _transfer, _forget):
            part(observer)
    return observer.lines


def _project():
    project = Path.home() / "harbour"
    project.mkdir()
    (project / "tides.md").write_text(f"# Tides\n\n{_LOG}\nSpring tides flood the slipway.\n{_LOG}", encoding="utf-8")
    (project / "old.md").write_text("The winter timetable has no night boat.\n", encoding="utf-8")
    (project / "photo.txt").write_bytes(b"\x89PNG\0\0\0\x01" * 20)
    git(project, "init", "-q", "-b", "main")
    git(project, "add", ".")
    git(project, "commit", "-q", "-m", "Describe the slipway")
    return project


def _mine(do):
    chats = Path.home() / "chats"
    for day in (1, 2, 3):
        steps = [
            user(f"Count the ports in list {day}."),
            run(tally_command(f"day{day}.csv"), "oban 3"),
            run("make build", f"{_LOG}linker error: undefined symbol bilge_pump\n{_LOG}", failed=True),
            assistant("The build lacks a pump."),
            user("Then stop for today."),
        ]
        records = transcripts.claude(*steps, session=f"day-{day}", cwd=do.project, start=f"2025-03-0{day}T10:00:00Z")
        transcripts.write(chats / f"day-{day}.jsonl", records)
    with open(chats / "day-1.jsonl", "ab") as file:
        file.write(b"{not json\n")
    (chats / "other.jsonl").write_bytes(b'{"colour": "red"}\n')
    do.tool_with_unlisted("mine", source=str(chats), dry_run=True)
    do.command("mine", chats)
    do.command("mine", do.project, "--mode", "projects")
    do.tool("mine", source=str(do.project), mode="git")


def _notes(do):
    for _ in range(2):
        note = do.tool("add_drawer", content=_NOTE, room="decisions", source_file="plan.md", added_by="ann")
        do.command("add", "Fares rise in May. <private>By a tenth.</private>")
    do.tool("add_drawer", content="Tickets are sold on board. <private>Cash</private>", wing="shop", room="decisions")
    do.tool("update_drawer", drawer_id=do.tool("add_drawer", content="Draft")["drawer_id"], content="Final")
    do.tool("check_duplicate", content=_NOTE)
    do.tool_with_unlisted("diary_write", agent_name="ann", topic="paint")
    items = [{"content": "Ropes are checked weekly."}, {"content": _NOTE, "room": "decisions"}, {"content": " "}]
    do.tool_with_unlisted("checkpoint", items=items, diary={"agent_name": "ann", "entry": "Checked the ropes."})
    do.tool("diary_read", agent_name="ann")
    do.command("diary", "ann", "--write", "Oiled the winch.", "--topic", "upkeep")
    do.command("diary", "ann")
    source = note["drawer_id"]
    do.tool_with_unlisted("kg_add", subject="ferry", predicate="uses", object="pier", source_drawer_id=source)


def _facts(do):
    for _ in range(2):
        do.tool("kg_add", subject="ferry", predicate="burns", object="coal", valid_from="2020-01-01")
        do.command("facts add", "ferry", "carries", "cars", "--from", "2020-01-01")
    do.tool("kg_add", subject="ferry", predicate="burns", object="hydrogen", valid_from="2999-01-01")
    do.tool(
        "kg_add", subject="ferry", predicate="serves", object="Mull", valid_from="2020-01-01", valid_to="2999-01-01"
    )
    do.tool("kg_supersede", subject="ferry", predicate="burns", old_object="coal", new_object="oil", at="2021-01-01")
    do.tool("kg_invalidate", subject="ferry", predicate="burns", object="oil")
    do.command("facts supersede", "ferry", "carries", "cars", "bicycles", "--at", "2021-01-01")
    do.command("facts invalidate", "ferry", "carries", "bicycles")
    do.tool("kg_query", entity="ferry")
    do.tool("kg_query", entity="ferr", as_of="2020-06-01")
    do.command("facts query", "ferr", "--as-of", "2022-06-01")
    do.tool("kg_timeline", entity="ferr")
    do.tool("kg_stats")


def _scripts(do):
    do.tool("mm_setup", mode="local")
    do.tool("mm_save", name="shout.py", code=SCRIPT, test=SCRIPT_TEST, area="Text", new_area=True, usage=SCRIPT_USAGE)
    do.tool("mm_run", script="shout.py", args=["ahoy"])
    do.tool("mm_list")
    for arguments in ([], ["Text"], ["--query", "shout a word"], ["--script", "shout.py"]):
        do.command("list", *arguments)
    suggestion = do.command("suggest")["suggestions"][0]["id"]
    do.command("suggest", suggestion)
    do.command("wake-up")
    do.command("suggest", "--dismiss", suggestion)


def _search(do):
    (do.project / "tides.md").write_text("# Tides\n\nSee the almanac.\n", encoding="utf-8")
    queries = (
        "undefined symbol bilge_pump",
        "spring tides slipway",
        "ferry pier gangway ports",
        "shout a word",
        "zebra",
    )
    hits = [hit for query in queries for hit in do.tool_with_unlisted("search", query=query, limit=9)["results"]]
    for query in (*queries[:2], "ferry", *queries[3:]):
        do.command("search", query)
    ids = list({hit["kind"]: hit["drawer_id"] for hit in hits}.values())
    ids += [hits[0]["drawer_id"], do.tool("search", query="build lacks a pump")["results"][0]["drawer_id"]]
    for drawer_id in ids:
        do.tool("get_drawer", drawer_id=drawer_id, context=2, max_chars=20)
    for drawer_id in ids:
        do.command("show", drawer_id, "--context", "2")
    do.tool("get_drawers", drawer_ids=[*ids, "unknown"])
    do.tool("list_drawers", limit=100)
    for name in ("list_wings", "list_rooms", "get_taxonomy"):
        do.tool(name)


def _tunnels(do):
    ends = {"source_wing": "harbour", "source_room": "decisions", "target_wing": "shop", "target_room": "decisions"}
    for end, wing in (("source", "harbour"), ("target", "shop")):
        ends[f"{end}_drawer_id"] = do.tool("list_drawers", wing=wing, room="decisions")["drawers"][0]["drawer_id"]
    tunnel = do.tool("create_tunnel", **ends, label="fares")
    do.tool("list_tunnels")
    do.tool("follow_tunnels", wing="harbour", room="decisions")
    do.tool("find_tunnels")
    do.tool("traverse", start_room="decisions")
    do.tool("graph_stats")
    do.tool("delete_tunnel", tunnel_id=tunnel["id"])


def _hooks(do):
    do.command("hooks install", "--host", "claude", "--dry-run")
    launcher = do.command("hooks install", "--host", "claude")["launcher"]
    payload = {"session_id": "day-3", "cwd": str(do.project), "transcript_path": str(Path.home() / "chats/day-3.jsonl")}
    for event in ("SessionStart", "Stop"):
        reply = subprocess.run([launcher, event], input=json.dumps(payload).encode(), capture_output=True)
        do.note(f"hook claude {event}", json.loads(reply.stdout))
    do.command("hooks status")
    do.tool("status")
    do.command("status")
    do.command("doctor")
    do.command("hooks uninstall", "--host", "claude", "--dry-run")


def _team(do):
    palace = ["--palace", str(Path.home() / "team.db")]
    token = hindbrain("token", "create", "ann", "--wing", "harbour", *palace).stdout.strip()
    do.command("token list", *palace)
    command = [*COMMAND, "serve", "--port", "0", "--tools", "all", *palace]
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as server:
        try:
            url = server.stdout.readline().strip()
            do.command("push", url, "--wing", "harbour", env={"HINDBRAIN_TOKEN": token})
            headers = {"Authorization": f"Bearer {token}", "Accept": "application/json, text/event-stream"}
            with httpx2.Client(base_url=url.removesuffix("/mcp"), headers=headers, trust_env=False, timeout=60) as http:
                _routes(do, http)
        finally:
            server.kill()


def _routes(do, http):
    def route(method, path, **options):
        response = http.request(method, path, **options)
        assert response.status_code == 200, f"{method} {path} failed: {response.status_code} {response.text}"
        return response.json()

    def rpc(method, **params):
        return route("POST", "/mcp", json={"jsonrpc": "2.0", "id": 1, "method": method, "params": params})["result"]

    def tool(name, **arguments):
        result = rpc("tools/call", name=f"mempalace_{name}", arguments=arguments)
        return do.note(f"POST /mcp mempalace_{name}", json.loads(result["content"][0]["text"]))

    do.note("GET /health", route("GET", "/health"))
    # Below its first level, the keys of this reply are ids.
    do.note("GET /holdings", dict.fromkeys(route("GET", "/holdings", params={"wing": "harbour"})))
    export = hindbrain("export", "-", "--wing", "harbour").stdout
    do.note("POST /import", route("POST", "/import", content=export.encode()))
    do.lines |= {f"POST /mcp: offers {each['name']}" for each in rpc("tools/list")["tools"]}
    drawer_id = tool("add_drawer", content="The crew meets at noon.")["drawer_id"]
    tool("update_drawer", drawer_id=drawer_id, content="The crew meets at one.")
    tool("get_drawer", drawer_id=drawer_id)
    tool("get_drawer", drawer_id="unknown")
    tool("search", query="crew meets")
    tool("kg_invalidate", subject="ferry", predicate="uses", object="pier")
    tool("kg_query", entity="ferry")
    tool("diary_read", agent_name="ann")
    tool("create_tunnel", source_wing="harbour", source_room="notes", target_wing="harbour", target_room="decisions")
    tool("status")


def _transfer(do):
    export = Path.home() / "export.jsonl"
    do.command("export", export)
    do.command("export", Path.home() / "pages", "--format", "markdown")
    with open(export, "ab") as file:
        file.write(b"{not json\n")
    do.command("import", export, "--palace", Path.home() / "copy.db")
    do.command("reindex")


def _forget(do):
    (do.project / "old.md").unlink()
    do.command("sync", "--dry-run")
    do.tool("sync")
    do.tool("sync", apply=True)
    for dry_run in (True, False):
        do.tool("delete_by_source", source_file=str(Path.home() / "chats/day-2.jsonl"), dry_run=dry_run)
    ids = [drawer["drawer_id"] for drawer in do.tool("list_drawers", room="notes")["drawers"]]
    do.tool("delete_drawer", drawer_id=ids[0])
    do.tool("delete_drawers", drawer_ids=[ids[1], "unknown"])
    do.command("forget", do.tool("add_drawer", content=_NOTE, room="decisions")["drawer_id"], "--yes")
    do.command("forget", "--conversation", "day-1", "--yes")
    refusal = do.client.request("tools/call", name="mempalace_get_drawer", arguments={"drawer_id": ids[0]})
    do.note("a failed tool call", json.loads(refusal["content"][0]["text"]))
