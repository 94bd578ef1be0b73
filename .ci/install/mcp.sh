#!/usr/bin/env bash
# Installs the reference MCP servers that the proxy and Envoy tests stand in front of.
set -euo pipefail

version=2026.8.31
stamp="$TOOLS/node/.mcp-servers-$version"
[ -e "$stamp" ] && exit 0

mkdir -p "$TOOLS/node"
npm install --prefix "$TOOLS/node" --no-audit --no-fund --ignore-scripts --save-exact \
	"@modelcontextprotocol/server-filesystem@$version" \
	"@modelcontextprotocol/server-everything@$version"
touch "$stamp"
