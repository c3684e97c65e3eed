"""The small scripts that hook files name, and the command lines that name them."""

import os
import re
import shlex
from pathlib import Path

from hindbrain.base.log import MAX_BYTES
from hindbrain.hosts.hook_host import HookHost

ENTRY = "from hindbrain.hooks.entry import main; main()"
WINDOWS = os.name == "nt"

_OUR_COMMAND = re.compile(r"""(?:[/\\]hindbrain-[a-z]+\.(?:sh|cmd)["']?|hindbrain\.hooks\.entry .*) \w+\Z""")
_WINDOWS_COMMAND = re.compile(r'([\w&/ -]*)"(.*\.cmd)" (\w+)')

# Only builtins until Python starts, and nothing looked up on PATH. Exit code 2 would block the user's prompt.
_SH = """\
#!/bin/sh
# Written by `hindbrain hooks install`. Whatever happens, it prints one JSON object and exits 0.
[ -n "$HINDBRAIN_HOME" ] || HINDBRAIN_HOME={home}
export HINDBRAIN_HOME
installed={python}
newest=
{{ IFS= read -r newest <"$HINDBRAIN_HOME/runtime/python"; }} 2>/dev/null
[ "$newest" != "$installed" ] || newest=
for python in "$newest" "$installed"; do
  [ -n "$python" ] || continue
  reason="$python is gone"
  [ -x "$python" ] || continue
  reply=$("$python" -I -c "{entry}" {host} "$1")
  status=$?
  reason="$python gave no reply (exit $status), so the package is gone or broken"
  # The reply is the last line: a site customisation may print before it.
  case $reply in *'
{{'*) reply="{{${{reply##*'
{{'}}" ;; esac
  case $status$reply in 0'{{'*'}}') printf '%s\\n' "$reply"; exit 0 ;; esac
done
{{
  log=$HINDBRAIN_HOME/hindbrain.log
  umask 077
  command -p mkdir -p "$HINDBRAIN_HOME"
  [ "$(command -p wc -c <"$log")" -gt {max_bytes} ] && command -p mv -f "$log" "$log.1"
  now=$(command -p date -u +%Y-%m-%dT%H:%M:%SZ)
  printf '%s\\n' "$now hook {host} $1: $reason. Run: hindbrain hooks install --host {host}" >>"$log"
}} 2>/dev/null
echo '{{}}'
exit 0
"""

_CMD = """\
@echo off
rem Written by `hindbrain hooks install`. Whatever happens, it prints one JSON object and exits 0.
setlocal DisableDelayedExpansion
rem The paths below are UTF-8. Without its own stdin, chcp would swallow the hook's.
"%SystemRoot%\\System32\\chcp.com" 65001 <nul >nul 2>nul
if not defined HINDBRAIN_HOME set "HINDBRAIN_HOME={home}"
set "python="
if exist "%HINDBRAIN_HOME%\\runtime\\python" for /f "usebackq delims=" %%L in ("%HINDBRAIN_HOME%\\runtime\\python") do ^
if not defined python set "python=%%L"
if not exist "%python%" set "python={python}"
"%python%" -I -c "{entry}" {host} "%~1" && exit /b 0
2>nul (>>"%HINDBRAIN_HOME%\\hindbrain.log" echo %DATE% %TIME% hook {host} %~1: Python or the package is gone. ^
Run: hindbrain hooks install --host {host})
echo {{}}
exit /b 0
"""


def launcher_name(host: str, windows: bool = WINDOWS) -> str:
    return f"hindbrain-{host}.{'cmd' if windows else 'sh'}"


def launcher_script(host: str, python: str, home: str, windows: bool = WINDOWS) -> bytes:
    home, python = (_in_batch_file(path) if windows else shlex.quote(path) for path in (home, python))
    template = _CMD.replace("^\n", "").replace("\n", "\r\n") if windows else _SH
    return os.fsencode(template.format(host=host, home=home, python=python, entry=ENTRY, max_bytes=MAX_BYTES))


def _in_batch_file(path: str) -> str:
    """`chcp` needs a console. Without one, an accent in the user's name survives only in a variable."""
    profile = os.environ.get("USERPROFILE", "")
    if not profile.isascii() and path.startswith(profile + "\\"):
        return "%USERPROFILE%" + path.removeprefix(profile).replace("%", "%%")
    return path.replace("%", "%%")


def command_line(host: HookHost, launcher: str, event: str) -> str:
    if launcher.endswith(".cmd"):
        return f"{host.windows_command(launcher)} {event}"
    # Empty quotes split what a host would take for a comment (// and /*) or for a variable of its own ($).
    return re.sub(r"/(?=[/*])|\$", r"\g<0>''", shlex.quote(launcher)) + f" {event}"


def is_our_command(command: object) -> bool:
    return isinstance(command, str) and bool(_OUR_COMMAND.search(command)) and bool(arguments_of(command))


def arguments_of(command: str) -> list[str]:
    """The inverse of `command_line`."""
    if windows := _WINDOWS_COMMAND.fullmatch(command):
        escape = r"\\([$`])" if "/" in windows[2] else r"`([$`])"
        return [str(Path(re.sub(escape, r"\1", windows[2]))), windows[3]]
    try:
        program, *arguments = shlex.split(command)
    except ValueError:
        return []
    return [os.path.expanduser(program), *arguments]
