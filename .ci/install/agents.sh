#!/usr/bin/env bash
# Installs the coding agents whose hooks the tests drive, from their makers' packages.
set -euo pipefail

agents=(@anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 @google/gemini-cli@0.72.0)
stamp="$TOOLS/agents/.installed"
[ "$(cat "$stamp" 2>/dev/null)" = "${agents[*]}" ] && exit 0

mkdir -p "$TOOLS/agents"
npm install --prefix "$TOOLS/agents" --no-audit --no-fund --ignore-scripts --save-exact "${agents[@]}"
node "$TOOLS/agents/node_modules/@anthropic-ai/claude-code/install.cjs" # puts its native binary in place
echo "${agents[*]}" >"$stamp"
