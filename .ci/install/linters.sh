#!/usr/bin/env bash
# golangci-lint and Regal: conda-forge's builds, or else built from source.
set -euo pipefail
[ -x "$TOOLS/bin/golangci-lint" ] && [ -x "$TOOLS/bin/regal" ] && exit
if command -v micromamba >/dev/null; then
	micromamba create -q -y -p "$TOOLS/linters" -c conda-forge golangci-lint=2.12.2 regal=0.39.0
	ln -sf "$TOOLS"/linters/bin/{golangci-lint,regal} "$TOOLS/bin/"
else
	GOBIN=$TOOLS/bin go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
	GOBIN=$TOOLS/bin go install github.com/open-policy-agent/regal@v0.42.0
fi
