#!/bin/sh
# Runs `hindbrain hooks` for one host, from a clone. Each host's install.sh calls this.
set -eu
[ $# -gt 0 ] || { echo "Run hooks/HOST/install.sh, where HOST is cursor, claude, codex, gemini or copilot." >&2; exit 2; }
host=$1
shift
action=install
for argument; do
  shift
  if [ "$argument" = --uninstall ]; then action=uninstall; else set -- "$@" "$argument"; fi
done

if command -v hindbrain >/dev/null; then
  exec hindbrain hooks "$action" --host "$host" "$@"
fi
if command -v uv >/dev/null; then
  clone=$(CDPATH='' cd -- "$(dirname -- "$0")/.." && pwd)
  # Always from this clone: a package of the same name in a registry could be anyone's.
  exec uv tool run -q --python '>=3.11,<3.14' --from "$clone" hindbrain hooks "$action" --host "$host" --source "$clone" "$@"
fi
echo "Neither hindbrain nor uv is on PATH. Install uv (https://docs.astral.sh/uv/) and try again." >&2
exit 2
