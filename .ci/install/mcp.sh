#!/usr/bin/env bash
# Installs the reference MCP servers that the proxy and Envoy tests stand in front
# of, but for those in mcp.pip, and the TypeScript SDK.
set -euo pipefail

version=2026.8.31 sdk=1.32.3 sqlite=2025.4.25
stamp="$TOOLS/node/.mcp-servers-$version-$sdk-$sqlite"
[ -e "$stamp" ] && exit 0

mkdir -p "$TOOLS/node"
npm install --prefix "$TOOLS/node" --no-audit --no-fund --ignore-scripts --save-exact \
	"@modelcontextprotocol/sdk@$sdk" \
	"@modelcontextprotocol/server-everything@$version" \
	"@modelcontextprotocol/server-filesystem@$version" \
	"@modelcontextprotocol/server-memory@$version"

# The SQLite server needs version 1 of the Python SDK. The rest it shares with the others.
"$TOOLS/venv/bin/pip" install -q --no-compile --no-deps --upgrade --target "$TOOLS/sqlite-server" \
	"mcp-server-sqlite==$sqlite" mcp==1.30.0 httpx-sse pydantic-settings python-dotenv
printf '#!/bin/sh\nPYTHONPATH=%q exec %q "$@"\n' "$TOOLS/sqlite-server" "$TOOLS/sqlite-server/bin/mcp-server-sqlite" >"$TOOLS/bin/mcp-server-sqlite"
chmod +x "$TOOLS/bin/mcp-server-sqlite"
touch "$stamp"
