#!/usr/bin/env bash
# The linter of the tests' JavaScript.
set -euo pipefail
[ -x "$TOOLS/node/node_modules/.bin/oxlint" ] && exit
npm install --prefix "$TOOLS/node" --no-audit --no-fund --ignore-scripts --save-exact oxlint@1.97.0
