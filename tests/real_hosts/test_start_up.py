import tomlkit

from support.host_drivers import Codex
from support.scripted_model import Call, Say


def test_codex_starts_with_a_slow_server_whose_config_has_a_mistake(home, scripted_model):
    codex = Codex(home, scripted_model)
    codex.hindbrain("install", "codex")
    path = home / ".codex/config.toml"
    config = tomlkit.parse(path.read_bytes())
    entry = config["mcp_servers"]["hindbrain"]
    # Codex gives up on `server/discover` after 10 seconds.
    entry["args"] = ["-c", 'sleep 11; exec "$@"', "sh", entry["command"], *entry["args"]]
    entry["command"] = "sh"
    path.write_text(tomlkit.dumps(config), encoding="utf-8")
    (home / ".hindbrain/config.toml").write_bytes(b'palce = "other.db"')
    turn = codex.ask("What is stored?", Call("mempalace_status", {}), Say("There is a mistake."))
    assert "unknown key 'palce'" in turn.last_result
