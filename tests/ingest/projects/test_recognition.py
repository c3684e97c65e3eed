"""Which folders become one wing. The folders under /gone were on another machine."""

import shutil
from datetime import date, timedelta
from itertools import count

import pytest

from hindbrain.base.settings import load_settings
from hindbrain.operations.mine import mine
from hindbrain.operations.session import Palace, Session
from hindbrain.operations.wings import list_wings
from hindbrain.palace.records import Filter
from support.commands import git
from support.transcripts import claude, codex, run, tool, write

TELLING = ("tides/almanac.py", "tides/moon_phase.py", "ferry/timetable.py")
USUAL = ("README.md", "src/main.py", "src/routes/users.py", "package.json")
DAYS = (str(date(2025, 1, 1) + timedelta(days)) for days in count())  # Else one talk would be a copy of another.
LOG = "4f2a9c1 Add tides\n77be0d3 Start"


def talk(cwd, *steps, branch="main", remote=None):
    def records(session):
        options = {"session": session, "cwd": cwd, "branch": branch, "start": next(DAYS)}
        said = (f"What is left in {session}?", *steps, "Nothing.")
        return codex(*said, remote=remote, **options) if remote else claude(*said, **options)

    return records


def push(remote, command="git push"):
    return run(command, f"To {remote}\n   4f2a9c1..91c0ffe  main -> main")


def reading(cwd, files, *steps):
    return talk(cwd, *(tool("Read", {"file_path": f"{cwd}/{file}"}, "text") for file in files), *steps)


def pull_request(repository):
    return {"type": "pr-link", "sessionId": "talk-1", "prUrl": f"https://example.com/{repository}/pull/7"}


def wings_after(home, talks):
    """How many wings the talks end in, which must not depend on the order in which they are mined."""
    paths = [str(write(home / "chats" / f"{n}.jsonl", each(f"talk-{n}"))) for n, each in enumerate(talks)]
    groupings = []
    for name, runs in {"forwards": paths, "backwards": paths[::-1], "at-once": [str(home / "chats")]}.items():
        with Palace(load_settings(str(home / f"{name}.db"))) as palace:
            for path in runs:
                mine(Session(palace), [path])
            members = {}
            for drawer in palace.store.drawers.each(Filter()):
                members.setdefault(drawer.wing, set()).add(drawer.conversation)
            groupings.append(sorted(map(sorted, members.values())))
    assert groupings[0] == groupings[1] == groupings[2]
    return len(groupings[0])


ONE_PROJECT = {
    "a header and a push": [
        talk("/gone/a/harbour", remote="https://example.com/team/harbour"),
        talk("/gone/b/work", push("example.com:team/harbour.git")),
    ],
    "a pull request": [
        talk("/gone/a/port", remote="https://example.com/team/harbour"),
        talk("/gone/b/harbour", pull_request("team/harbour")),
    ],
    "a change of owner": [
        talk("/gone/a/harbour", remote="https://example.com/old/harbour"),
        talk("/gone/b/harbour", remote="https://example.com/new/harbour"),
        talk("/gone/c/harbour", push("example.com:old/harbour.git"), push("example.com:new/harbour.git")),
    ],
    "commits in common": [talk(f"/gone/{name}", run("git log --oneline", LOG)) for name in ("harbour", "port")],
    "the same name and files": [reading(f"/gone/{place}/harbour", TELLING) for place in "ab"],
    "Windows and WSL": [talk("C:\\Users\\Ann\\harbour"), talk("/mnt/c/Users/Ann/harbour")],
    "WSL seen from Windows": [talk("\\\\wsl.localhost\\Ubuntu\\home\\ann\\harbour"), talk("/home/ann/harbour")],
    "a worktree that it listed": [
        talk("/gone/harbour", run("git worktree list", "/gone/harbour  4f2a9c1 [main]\n/gone/x/y  77be0d3 [fix]")),
        talk("/gone/x/y"),
    ],
    "a worktree named for its branch": [
        talk("/gone/harbour", branch="ann/spring-tides"),
        talk("/gone/trees/spring-tides", branch="ann/spring-tides"),
    ],
}
TWO_PROJECTS = {
    "one name": [talk("/gone/a/api"), talk("/gone/b/api")],
    "one name and the usual files": [reading(f"/gone/{place}/api", USUAL) for place in "ab"],
    "one name and files, with remotes apart": [
        reading(f"/gone/{place}/api", TELLING, push(f"example.com:{place}/api.git")) for place in "ab"
    ],
    "one template": [
        talk(f"/gone/{name}", run("git log --oneline", LOG), remote=f"https://example.com/team/{name}")
        for name in ("harbour", "orchard")
    ],
    "one short hash": [talk(f"/gone/{name}", run("git log -1 --oneline", LOG[:17])) for name in ("harbour", "port")],
    "one branch name": [talk(f"/gone/{name}", branch="fix-login") for name in ("harbour", "orchard")],
}


@pytest.mark.parametrize("case", ONE_PROJECT)
def test_evidence_joins_folders(home, case):
    assert wings_after(home, ONE_PROJECT[case]) == 1


@pytest.mark.parametrize("case", TWO_PROJECTS)
def test_likeness_joins_nothing(home, case):
    assert wings_after(home, TWO_PROJECTS[case]) == 2


@pytest.mark.parametrize(
    "step",
    [
        push("example.com:team/harbour.git", "git push mirror main"),
        push("example.com:team/harbour.git", "cd ../harbour && git push"),
        push("example.com:team/harbour.git", "git -C /gone/harbour push"),
        push("example.com:team/harbour.git", "cat push.log"),
        run("git -C ../harbour log --oneline", LOG),
        run("git log --oneline harbour/main", LOG),
        pull_request("team/harbour"),
    ],
)
def test_reading_or_pushing_to_another_repository_joins_nothing(home, step):
    harbour = talk("/gone/harbour", run("git log --oneline", LOG), remote="https://example.com/team/harbour")
    assert wings_after(home, [harbour, talk("/gone/orchard", step)]) == 2


def test_a_path_that_served_two_projects_does_not_join_them(home):
    owners = [talk(f"/gone/{name}", run("git worktree add /gone/review")) for name in ("harbour", "orchard")]
    paths = [write(home / "chats" / f"{n}.jsonl", each(f"talk-{n}")) for n, each in enumerate(owners)]
    write(home / "review.jsonl", talk("/gone/review")("review"))
    with Palace(load_settings()) as palace:
        mine(Session(palace), [str(home / "review.jsonl"), *map(str, paths)])
        assert {wing["wing"] for wing in list_wings(Session(palace))["wings"]} == {"harbour", "orchard", "review"}


@pytest.fixture
def harbour(home):
    (home / "harbour").mkdir()
    (home / "harbour" / "tides.md").write_bytes(b"Spring tides.")
    git(home / "harbour", "init", "-b", "main")
    git(home / "harbour", "add", ".")
    git(home / "harbour", "commit", "-m", "Start")
    return home / "harbour"


def test_clones_without_a_remote_share_their_first_commit(home, harbour):
    git(home, "clone", harbour, "port")
    assert wings_after(home, [talk(harbour), talk(home / "port")]) == 1


def test_an_empty_first_commit_joins_nothing(home, monkeypatch):
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_DATE", "2025-01-01T00:00:00Z")
    for name in ("one", "two"):
        git(home, "init", name)
        git(home / name, "commit", "--allow-empty", "-m", "Start")
    assert wings_after(home, [talk(home / "one"), talk(home / "two")]) == 2


def test_a_lost_folder_joins_the_repository_that_holds_its_commit(home, harbour):
    lost = talk("/gone/harbour", run("git log --oneline", git(harbour, "log", "--oneline")))
    assert wings_after(home, [lost, talk(harbour)]) == 1


@pytest.mark.parametrize("move", [shutil.move, shutil.copytree])
def test_a_folder_that_moves_keeps_its_wing(session, home, harbour, move):
    mine(session, [str(write(home / "a.jsonl", talk(harbour)("a")))])
    move(harbour, home / "port")
    shutil.rmtree(harbour, ignore_errors=True)
    mine(session, [str(write(home / "b.jsonl", talk(home / "port")("b")))])
    (wing,) = list_wings(session)["wings"]
    assert (wing["wing"], wing["folders"]) == ("harbour", [str(harbour), str(home / "port")])


def test_projects_made_from_one_template_stay_two(home, harbour):
    for name in ("shop", "blog"):
        git(home, "clone", harbour, name)
        git(home / name, "commit", "--allow-empty", "-m", f"Begin the {name}")
    assert wings_after(home, [talk(home / "shop"), talk(home / "blog")]) == 2


def test_a_mine_stopped_after_its_last_file_leaves_the_joining_to_the_next(home, session):
    def interrupt(stage, done, total):
        if stage == "Finishing":
            raise KeyboardInterrupt

    talks = enumerate(ONE_PROJECT["commits in common"])
    paths = [str(write(home / "chats" / f"{n}.jsonl", each(f"talk-{n}"))) for n, each in talks]
    with pytest.raises(KeyboardInterrupt):
        mine(session, paths, embed=False, progress=interrupt)
    assert len(session.store.wings.all()) == 2
    assert mine(session, paths, embed=False)["files_read"] == 0
    assert len(session.store.wings.all()) == 1
