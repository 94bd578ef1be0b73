name: policy
on: [push, pull_request]
permissions:
  contents: read
jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version: stable
      - run: go install github.com/groundwall/groundwall/cmd/groundwall@latest
      - run: groundwall check --strict --bundle --schema .schemas/input.jsonc .
      - run: groundwall compile --bundle .
      - run: groundwall cases --bundle .
      # Real calls, from: groundwall audit export --format cases -o cases/recorded.jsonl
      - if: hashFiles('cases/recorded.jsonl') != ''
        shell: bash
        run: groundwall audit replay --bundle . --cases cases/recorded.jsonl --format markdown | tee -a "$GITHUB_STEP_SUMMARY"
