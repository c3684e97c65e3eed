import json
import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from hindbrain.base.errors import HindbrainError
from hindbrain.cli.main import run
from hindbrain.hosts.hook_host import VARIANTS, HookEvent
from hindbrain.hosts.registry import hook_hosts
from hindbrain.install.config.editor import ConfigFile
from hindbrain.install.hook_files import add_hooks, our_hooks
from hindbrain.install.hook_setup import hooks_status, install_hooks, installed_hooks, uninstall_hooks
from hindbrain.install.launchers import launcher_name, launcher_script
from support.commands import REPOSITORY, git
from support.installs import hook_file

SNAPSHOTS = Path(__file__).parent / "snapshots" / "hooks"
THEIRS = {"hooks": [{"type": "command", "command": "theirs"}]}


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def hooks_in(host):
    return json.loads(hook_file(host).read_bytes())["hooks"]


@pytest.fixture
def project(home):
    (home / "shop").mkdir()
    return home / "shop"


@pytest.mark.skipif(os.name == "nt", reason="POSIX paths")
@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("host", hook_hosts())
def test_the_written_file_is_as_reviewed(home, snapshot, host, variant):
    assert install_hooks(host, variant=variant)["outcome"] == "created"
    snapshot.snapshot_dir = SNAPSHOTS
    snapshot.assert_match(
        hook_file(host).read_text(encoding="utf-8").replace(str(home), "/home/ada"), f"{host}-{variant}.json"
    )
    assert hooks_status(host, "user")["hooks"][0]["variant"] == variant


@pytest.mark.parametrize("host", hook_hosts())
def test_windows_entries_are_as_reviewed_and_are_recognised(snapshot, host):
    config = ConfigFile(hook_file(host))
    launcher = rf"C:\Users\Zoë $x\.hindbrain\hooks\{host}\{launcher_name(host, windows=True)}"
    add_hooks(config, hook_hosts()[host], hook_hosts()[host].events_for("minimal"), launcher)
    snapshot.snapshot_dir = SNAPSHOTS
    snapshot.assert_match(config.text.encode(), f"{host}-windows.json")
    [(event, argv)] = our_hooks(config)
    assert [argv[0].replace("/", "\\"), argv[1]] == [launcher, event]


def test_the_launchers_are_as_reviewed(snapshot):
    snapshot.snapshot_dir = SNAPSHOTS
    posix = launcher_script("cursor", "/opt/my env/python", "/home/ada/.hindbrain", windows=False)
    windows = launcher_script("cursor", r"C:\100% Zoë\python.exe", r"C:\Users\Zoë\.hindbrain", windows=True)
    assert windows.count(b"\n") == windows.count(b"\r\n")
    snapshot.assert_match(posix, "launcher.sh.txt")
    snapshot.assert_match(windows.replace(b"\r", b""), "launcher.cmd.txt")


@pytest.mark.parametrize("host", hook_hosts())
def test_other_hooks_stay_first_through_changes_of_variant_and_the_file_comes_back(host):
    event = hook_hosts()[host].events_for("minimal")[0].name
    text = f'// mine\r\n{{\r\n\t"hooks": {{\r\n\t\t"{event}": [{json.dumps(THEIRS)} // why\r\n]\r\n\t}}\r\n}}'
    file = write(hook_file(host), text)
    assert [install_hooks(host)["outcome"] for _ in range(2)] == ["changed", "unchanged"]
    launcher = install_hooks(host, variant="minimal")["launcher"]
    hooks = ConfigFile(file).get(("hooks",))
    assert (list(hooks), len(hooks[event]), hooks[event][0]) == ([event], 2, THEIRS)
    install_hooks(host)
    uninstall_hooks(host)
    assert file.read_bytes() == text.encode()
    assert not os.path.exists(launcher)


def test_an_update_keeps_every_position_and_removes_the_old_launcher(home):
    old = install_hooks("codex", variant="minimal")["launcher"]
    write(hook_file("codex"), json.dumps({"hooks": {"Stop": [*hooks_in("codex")["Stop"], THEIRS]}}))
    reply = install_hooks("codex", install_dir=home / "elsewhere")
    ours, theirs = hooks_in("codex")["Stop"]
    assert "elsewhere" in ours["hooks"][0]["command"] and theirs == THEIRS
    assert "/hooks" in reply["notes"][0]
    assert not os.path.exists(old)


def test_a_hook_that_the_user_put_into_our_group_stays():
    install_hooks("claude", variant="minimal")
    [group] = hooks_in("claude")["Stop"]
    write(hook_file("claude"), json.dumps({"hooks": {"Stop": [{"hooks": group["hooks"] + THEIRS["hooks"]}]}}))
    uninstall_hooks("claude")
    assert hooks_in("claude") == {"Stop": [THEIRS]}


def test_hooks_that_joined_a_cursor_file_of_ours_keep_its_version():
    install_hooks("cursor")
    file = hook_file("cursor")
    write(
        file, file.read_text(encoding="utf-8").replace('"hooks": {', '"hooks": {"afterFileEdit": [{"command": "x"}],')
    )
    uninstall_hooks("cursor")
    assert json.loads(file.read_text(encoding="utf-8")) == {
        "version": 1,
        "hooks": {"afterFileEdit": [{"command": "x"}]},
    }


def test_one_event_can_have_several_entries_with_matchers():
    config = ConfigFile(hook_file("claude"))
    for _ in range(2):
        events = [HookEvent("PreToolUse", "after-tool", 5, name) for name in "AB"]
        add_hooks(config, hook_hosts()["claude"], events, "/a/hindbrain-claude.sh")
    assert [entry["matcher"] for entry in config.get(("hooks", "PreToolUse"))] == ["A", "B"]


def test_a_launcher_goes_only_with_its_last_user_and_the_project_is_left_clean(project):
    launcher = install_hooks("cursor")["launcher"]
    install_hooks("cursor", "project", project)
    assert {hook.scope for hook in installed_hooks(project)} == {"user", "project"}
    uninstall_hooks("cursor")
    assert os.path.exists(launcher)
    assert uninstall_hooks("cursor", "project", project)["outcome"] == "removed"
    assert not os.path.exists(launcher)
    assert list(project.iterdir()) == []


def test_a_program_named_by_a_cloned_project_is_not_offered_for_running_or_deleted(project):
    program = write(project / "hindbrain-cursor.sh", "")
    write(hook_file("cursor", project), json.dumps({"hooks": {"stop": [{"command": f"{program} stop"}]}}))
    assert installed_hooks(project) == []
    uninstall_hooks("cursor", "project", project)
    assert program.exists()


def test_installs_at_once_leave_one_entry_for_each_event():
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(install_hooks, ["claude"] * 4))
    assert [len(entries) for entries in hooks_in("claude").values()] == [1] * len(hook_hosts()["claude"].events_for())


def test_a_dry_run_prints_a_diff_and_writes_nothing(home, capsys):
    assert run(["hooks", "install", "--host", "cursor", "--dry-run"]) == 0
    assert '+  "version": 1,' in capsys.readouterr().out
    assert run(["hooks", "uninstall", "--host", "cursor"]) == run(["hooks", "status", "--json"]) == 0
    assert list(home.iterdir()) == []


@pytest.mark.parametrize("text", ['{"hooks": []}', '{"hooks": {"stop": {}}}', '{"hooks": '])
def test_a_bad_file_is_refused_before_anything_is_written(home, capsys, text):
    file = write(hook_file("cursor"), text)
    assert run(["hooks", "install", "--host", "cursor"]) == 2
    assert "line 1, column" in capsys.readouterr().err
    assert file.read_text(encoding="utf-8") == text
    assert not (home / ".hindbrain").exists()


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ('\ufeff{"version": 1}', "byte-order mark"),
        ('{"version": "1"}', "`version`"),
        ('{"hooks": {"Stop": []}}', "`Stop`"),
        ('{"version": 1, "hooks": {"stop": [{"command": "x", "loop_limit": 0}]}}', "`loop_limit`"),
        ('{"version": 1, "hooks": {"stop": [{"command": "open https://example.com"}]}}', "`//`"),
    ],
)
def test_what_makes_cursor_ignore_the_file_is_named(text, fault):
    write(hook_file("cursor"), text)
    [note] = install_hooks("cursor")["notes"]
    assert fault in note
    assert hooks_status("cursor", "user")["hooks"][0]["notes"] == [note]


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege")
def test_a_linked_cursor_project_file_is_refused(home, project):
    (home / "shared").mkdir()
    (project / ".cursor").symlink_to(home / "shared")
    with pytest.raises(HindbrainError, match="behind a link"):
        install_hooks("cursor", "project", project)


@pytest.mark.skipif(not shutil.which("git"), reason="Wine has no git.")
def test_a_tracked_project_file_gets_a_warning(project):
    file = write(hook_file("claude", project), "{}")
    git(project, "init")
    assert install_hooks("claude", "project", project)["notes"] == []
    git(project, "add", file)
    assert "git tracks" in install_hooks("claude", "project", project)["notes"][0]


@pytest.mark.parametrize(("host", "variable"), [("claude", "CLAUDE_CONFIG_DIR"), ("codex", "CODEX_HOME")])
def test_a_moved_config_folder_is_used(home, monkeypatch, host, variable):
    monkeypatch.setenv(variable, str(home / "moved"))
    assert Path(install_hooks(host)["file"]).parent == home / "moved"


@pytest.mark.parametrize(("name", "variant"), [("hooks.json", "full"), ("hooks.minimal.json", "minimal")])
def test_the_examples_match_the_installer_which_takes_them_over(name, variant):
    example = (REPOSITORY / "examples" / "cursor" / name).read_text(encoding="utf-8")
    write(hook_file("cursor"), example.replace("/path/to/python", f"'{Path(sys.executable).as_posix()}'"))
    [status] = hooks_status("cursor", "user")["hooks"]
    assert (status["variant"], status["notes"]) == (variant, [])
    by_hand = hooks_in("cursor")
    install_hooks("cursor", variant=variant)
    for event, [entry] in hooks_in("cursor").items():
        assert {**entry, "command": ""} == {**by_hand[event][0], "command": ""}


@pytest.mark.parametrize("page", ["website/guide/hooks.md", "hooks/{}/STDIN_SHAPE.md"])
@pytest.mark.parametrize("host", hook_hosts())
def test_the_reference_covers_every_event(host, page):
    text = (REPOSITORY / page.format(host)).read_text(encoding="utf-8")
    assert [event.name for event in hook_hosts()[host].events_for() if f"| `{event.name}` |" not in text] == []


def test_the_repository_arms_no_hooks():
    assert ".cursor/hooks.json" in (REPOSITORY / ".gitignore").read_text(encoding="utf-8").splitlines()
    armed = [REPOSITORY / "hooks" / "hooks.json", *REPOSITORY.glob(".*-plugin/**/hooks.json")]
    assert [path for path in armed if path.exists()] == []
    assert [hook_file(host, REPOSITORY) for host in hook_hosts() if hook_file(host, REPOSITORY).exists()] == []


def test_a_missing_host_is_asked_for_in_one_plain_line(capsys):
    assert run(["hooks", "install"]) == 2
    assert "Choose from cursor, claude, codex, gemini, copilot. See" in capsys.readouterr().err
