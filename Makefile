# make demo    show the main job
# make test    run the tests; those that lack a program or data say so and skip
# make lint    run the linters and type checkers (.ci/setup installs them)
# make bench   measure speed beside stock OPA

TOOLS   ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/groundwall-tools
BUNDLES := $(wildcard bundles/*/) plugin/internal/ops/starter/files
PYTHON  := $(TOOLS)/venv/bin/python
TIMEOUT ?= 30m
export PATH := $(TOOLS)/bin:$(TOOLS)/venv/bin:$(PATH)

-include bench.mk release.mk

.DEFAULT_GOAL := build
.PHONY: build demo test test-long test-race lint accuracy weights

build:
	@go build -ldflags='-s -w' -o bin/groundwall ./cmd/groundwall

demo: build
	@bundles/bank/demo.sh bin/groundwall

# The slowest package goes first, so that the others run beside it.
test: build
	go test -vet=off -timeout $(TIMEOUT) ./test/e2e ./...
	@if [ -x $(PYTHON) ]; then $(PYTHON) -m pytest -q plugin/python; \
	else echo "skipping the Python tests: .ci/setup installs what they need"; fi

# The same tests at full size: every generated input, every kill.
test-long:
	GROUNDWALL_TEST_LONG=1 $(MAKE) test TIMEOUT=3h

# The packages whose own tests run goroutines side by side. Envoy's entrance is
# tested through the binary, which is too large to build a second time.
CONCURRENT := entrance/mcp/... ledger gate policy/engine entrance entrance/auth entrance/hook \
	entrance/httpapi ground ground/semantic effect/prove

# Long tables and large inputs, tried one after another. The detector makes them slow, and can find nothing in them.
SERIAL := TestResponses|TestRequests|TestCacheHasNoFalseHit|TestWhatCanBeRead|TestListInAnyEncoding|TestOurMessagesFit|TestLimits|TestADenseResult|TestNoFileKeeps

test-race:
	go test -race -short -skip '$(SERIAL)' -vet=off -timeout $(TIMEOUT) $(addprefix ./plugin/internal/,$(CONCURRENT))
	go test -race -run 'OpenAlike|WaitsForAnApprover' -vet=off -timeout $(TIMEOUT) ./plugin/internal/entrance/gateway

# golangci-lint caches findings with their paths. A cache shared with another
# checkout hands back that one's paths, which no exclusion matches.
lint: export GOLANGCI_LINT_CACHE := $(CURDIR)/bin/.lint-cache
lint: build
	go vet -tests=false ./...
	golangci-lint run
	bin/groundwall capabilities --current > bin/capabilities.json
	for dir in policies/groundwall $(BUNDLES); do \
		bin/groundwall check --strict --bundle --schema policies/schemas/input.json --ignore '*_test.rego' $$dir || exit; \
	done
	regal lint policies $(BUNDLES)
	$(TOOLS)/node/node_modules/.bin/oxlint --deny-warnings
	ruff check .
	ruff format --check .
	cd plugin/python && mypy

# Grounding's figures, and its shipped weights. Both need GROUNDWALL_TEST_DATA.
FIT := bin/groundwall fit test/e2e/testdata/grounding/sets.yaml --vector-cache bin/vectors

accuracy: build
	$(FIT)

weights: build
	$(FIT) --write policies/defaults/weights.yaml
