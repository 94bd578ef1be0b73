version: "2"

run:
  allow-serial-runners: true

formatters:
  enable: [gofmt]

linters:
  enable: [bodyclose, depguard, errorlint, gosec, misspell, noctx, nolintlint, unconvert, usetesting]
  settings:
    errcheck:
      exclude-functions:
        - fmt.Fprint # reports are built in memory, and written once with a check
        - fmt.Fprintf
        - fmt.Fprintln
    gosec:
      excludes:
        - G104 # errcheck does this
        - G204 # running the operator's own commands is what proxy and pin are for
        - G304 # and so is reading the files that they name
        - G702
        - G703
        - G704 # and reaching the URLs that they name
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      # The layers of plugin/internal. A package imports only its own layer and
      # those before it; entrances and tools come last, and are not listed.
      rules:
        bytes:
          list-mode: lax
          files: ["**/plugin/internal/canon/**", "**/plugin/internal/durable/**", "**/plugin/internal/jws/**", "**/plugin/internal/memo/**", "!$test"]
          deny: &below
            - {pkg: github.com/groundwall/groundwall/plugin/internal/, desc: it is in a later layer}
          allow:
            - &canon github.com/groundwall/groundwall/plugin/internal/canon
            - &durable github.com/groundwall/groundwall/plugin/internal/durable
            - &jws github.com/groundwall/groundwall/plugin/internal/jws
            - &memo github.com/groundwall/groundwall/plugin/internal/memo
        values:
          list-mode: lax
          files: ["**/plugin/internal/call/**", "**/plugin/internal/config/**", "!$test"]
          deny: *below
          allow: [
            *canon, *durable, *jws, *memo,
            &call github.com/groundwall/groundwall/plugin/internal/call,
            &config github.com/groundwall/groundwall/plugin/internal/config,
          ]
        pure:
          list-mode: lax
          files: ["**/plugin/internal/record/**", "**/plugin/internal/registry/**", "**/plugin/internal/lexical/**", "**/plugin/internal/sqltree/**", "**/plugin/internal/rest/**", "!$test"]
          deny: *below
          allow: [
            *canon, *durable, *jws, *memo, *call, *config,
            &record github.com/groundwall/groundwall/plugin/internal/record,
            &registry github.com/groundwall/groundwall/plugin/internal/registry,
            &lexical github.com/groundwall/groundwall/plugin/internal/lexical,
            &sqltree github.com/groundwall/groundwall/plugin/internal/sqltree,
            &rest github.com/groundwall/groundwall/plugin/internal/rest,
          ]
        facts:
          list-mode: lax
          files: ["**/plugin/internal/semantic/**", "**/plugin/internal/effect/**", "**/plugin/internal/prove/**", "!$test"]
          deny: *below
          allow: [
            *canon, *durable, *jws, *memo, *call, *config, *record, *registry, *lexical, *sqltree, *rest,
            &semantic github.com/groundwall/groundwall/plugin/internal/semantic,
            &effect github.com/groundwall/groundwall/plugin/internal/effect,
            &prove github.com/groundwall/groundwall/plugin/internal/prove,
          ]
        evidence:
          list-mode: lax
          files: ["**/plugin/internal/ground/**", "!$test"]
          deny: *below
          allow: [
            *canon, *durable, *jws, *memo, *call, *config, *record, *registry, *lexical, *sqltree, *rest, *semantic, *effect, *prove,
            &ground github.com/groundwall/groundwall/plugin/internal/ground,
          ]
        builtins:
          list-mode: lax
          files: ["**/plugin/internal/builtin/**", "!$test"]
          deny: *below
          allow: [
            *canon, *durable, *jws, *memo, *call, *config, *record, *registry, *lexical, *sqltree, *rest, *semantic, *effect, *prove, *ground,
            &builtin github.com/groundwall/groundwall/plugin/internal/builtin,
          ]
        machinery:
          list-mode: lax
          files: ["**/plugin/internal/engine/**", "**/plugin/internal/ledger/**", "!$test"]
          deny: *below
          allow: [
            *canon, *durable, *jws, *memo, *call, *config, *record, *registry, *lexical, *sqltree, *rest, *semantic, *effect, *prove, *ground, *builtin,
            &engine github.com/groundwall/groundwall/plugin/internal/engine,
            &ledger github.com/groundwall/groundwall/plugin/internal/ledger,
          ]
        policy:
          list-mode: lax
          files: ["**/plugin/internal/snapshot/**", "!$test"]
          deny: *below
          allow: [
            *canon, *durable, *jws, *memo, *call, *config, *record, *registry, *lexical, *sqltree, *rest, *semantic, *effect, *prove, *ground, *builtin, *engine, *ledger,
            &snapshot github.com/groundwall/groundwall/plugin/internal/snapshot,
          ]
        core:
          list-mode: lax
          files: ["**/plugin/internal/gate/**", "!$test"]
          deny: *below
          allow: [
            *canon, *durable, *jws, *memo, *call, *config, *record, *registry, *lexical, *sqltree, *rest, *semantic, *effect, *prove, *ground, *builtin, *engine, *ledger, *snapshot,
            &gate github.com/groundwall/groundwall/plugin/internal/gate,
          ]
        cert:
          list-mode: lax
          files: ["**/plugin/cert/*.go", "!$test"]
          allow: [*canon, *jws, *call, *registry, *lexical]
          deny:
            - {pkg: github.com/groundwall/groundwall/plugin/internal/, desc: the verifier stands alone}
            - {pkg: github.com/open-policy-agent, desc: the verifier stands alone}
            - {pkg: net, desc: the verifier works offline}
  exclusions:
    presets: [std-error-handling]
    rules:
      - path: (_test\.go|^test/|/testenv/)
        linters: [gosec] # tests make throwaway files, servers and seeded random numbers

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
