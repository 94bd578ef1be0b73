# make dist       build this machine's archive, in dist/
# make vulncheck  look for known vulnerabilities in what the binary calls

VERSION   ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo unknown)
DIST      ?= dist
DISTFLAGS ?= -trimpath
VULNDB    ?= https://vuln.go.dev
RELEASE    = groundwall_$(VERSION)_$(shell go env GOOS)_$(shell go env GOARCH)$(if $(filter 0,$(shell go env CGO_ENABLED)),_nocgo)
STAGE      = $(DIST)/$(RELEASE)
SHA256SUM := $(if $(shell command -v sha256sum),sha256sum,shasum -a 256)

.PHONY: dist vulncheck

dist:
	rm -rf "$(STAGE)"
	mkdir -p "$(STAGE)/completions"
	go build $(DISTFLAGS) -ldflags='-s -w -X github.com/groundwall/groundwall/plugin/cli.release=$(VERSION)' \
		-o "$(STAGE)/groundwall" ./cmd/groundwall
	for shell in bash zsh fish; do \
		"$(STAGE)/groundwall" completion $$shell > "$(STAGE)/completions/groundwall.$$shell" || exit; \
	done
	cp -R LICENSE $(wildcard README.md NOTICE) docs bundles "$(STAGE)"
	go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/groundwall | sort -u | \
	while read -r module dir; do \
		for file in "$$dir"/LICEN[CS]E* "$$dir"/COPYING* "$$dir"/NOTICE* "$$dir"/licenses/*; do \
			[ ! -f "$$file" ] || { printf '\n==== %s: %s\n\n' "$$module" "$${file##*/}"; cat "$$file"; }; \
		done; \
	done > "$(STAGE)/THIRD_PARTY_LICENSES"
	tar -C "$(DIST)" -czf "$(STAGE).tar.gz" "$(RELEASE)"
	rm -r "$(STAGE)"
	cd "$(DIST)" && $(SHA256SUM) "$(RELEASE).tar.gz" > "$(RELEASE).tar.gz.sha256"

vulncheck:
	@if curl -fsS -m 15 -o /dev/null "$(VULNDB)/index/db.json"; then \
		go run golang.org/x/vuln/cmd/govulncheck@latest -db "$(VULNDB)" ./cmd/groundwall; \
	else \
		echo "NOT CHECKED: the vulnerability database $(VULNDB) cannot be reached" >&2; exit 2; \
	fi
