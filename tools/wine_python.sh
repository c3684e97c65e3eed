#!/usr/bin/env bash
# Runs the Windows Python that `make test-windows` puts in .tools/windows.
set -euo pipefail
tools=$(cd "$(dirname "$0")/.." && pwd)/.tools/windows

export WINEPREFIX=$tools/prefix WINEDEBUG=-all WINEPATH="Z:$tools/python;Z:$tools/python/Library/bin"
# numpy needs Microsoft's C runtime. Without the other two, Wine offers to download Mono and Gecko.
export WINEDLLOVERRIDES='ucrtbase=n,b;mscoree,mshtml='
# Wine takes the encoding of file names from the locale, and the tests expect UTC.
export LC_ALL=C.UTF-8 TZ=UTC

[[ -d $WINEPREFIX ]] || winecfg -v win10
# Only pipes: given a file, Python gets an invalid handle.
: | wine "$tools/python/python.exe" "$@" 2>&1 | cat
