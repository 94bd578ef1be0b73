#!/usr/bin/env bash
# Installs the Vercel AI SDK, which the gateway's tests run, with TypeScript's compiler.
set -euo pipefail

packages=(ai@7.1.5 @ai-sdk/openai@4.0.133 @ai-sdk/anthropic@4.0.119 zod@4.6.7 typescript@7.1.2 @types/node@20)
stamp="$TOOLS/typescript/.installed"
[ "$(cat "$stamp" 2>/dev/null)" = "${packages[*]}" ] && exit 0

mkdir -p "$TOOLS/typescript"
npm install --prefix "$TOOLS/typescript" --no-audit --no-fund --ignore-scripts --save-exact "${packages[@]}"
echo "${packages[*]}" >"$stamp"
