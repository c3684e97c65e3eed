#!/bin/sh
# Installs the Copilot CLI hooks, or removes them with --uninstall. README.md lists the options.
exec sh "$(dirname -- "$0")/../install.sh" copilot "$@"
