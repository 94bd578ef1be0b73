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
      # The rooms of plugin/internal. A package imports only its own room and those before it.
      rules:
        base:
          list-mode: lax
          files: ["**/plugin/internal/base/**", "!$test"]
          deny: &later
            - {pkg: github.com/groundwall/groundwall/plugin/internal/, desc: it is in a later room}
          allow: [&base github.com/groundwall/groundwall/plugin/internal/base]
        registry:
          list-mode: lax
          files: ["**/plugin/internal/registry/**", "!$test"]
          deny: *later
          allow: [*base, &registry github.com/groundwall/groundwall/plugin/internal/registry]
        effect:
          list-mode: lax
          files: ["**/plugin/internal/effect/**", "!$test"]
          deny: *later
          allow: [*base, *registry, &effect github.com/groundwall/groundwall/plugin/internal/effect]
        ground:
          list-mode: lax
          files: ["**/plugin/internal/ground/**", "!$test"]
          deny: *later
          allow: [*base, *registry, *effect, &ground github.com/groundwall/groundwall/plugin/internal/ground]
        ledger:
          list-mode: lax
          files: ["**/plugin/internal/ledger/**", "!$test"]
          deny: *later
          allow: [*base, *registry, *effect, *ground, &ledger github.com/groundwall/groundwall/plugin/internal/ledger]
        policy:
          list-mode: lax
          files: ["**/plugin/internal/policy/**", "!$test"]
          deny: *later
          allow: [*base, *registry, *effect, *ground, *ledger, &policy github.com/groundwall/groundwall/plugin/internal/policy]
        gate:
          list-mode: lax
          files: ["**/plugin/internal/gate/**", "!$test"]
          deny: *later
          allow: [*base, *registry, *effect, *ground, *ledger, *policy, &gate github.com/groundwall/groundwall/plugin/internal/gate]
        entrance:
          list-mode: lax
          files: ["**/plugin/internal/entrance/**", "!$test"]
          deny: *later
          allow: [*base, *registry, *effect, *ground, *ledger, *policy, *gate, github.com/groundwall/groundwall/plugin/internal/entrance]
        cert:
          list-mode: lax
          files: ["**/plugin/cert/*.go", "!$test"]
          allow: [*base, *registry, github.com/groundwall/groundwall/plugin/internal/ground/lexical]
          deny:
            - {pkg: github.com/groundwall/groundwall/plugin/internal/, desc: the verifier stands alone}
            - {pkg: github.com/open-policy-agent, desc: the verifier stands alone}
            - {pkg: net, desc: the verifier works offline}
  exclusions:
    presets: [std-error-handling]
    rules:
      - path: (_test\.go|^test/|^internal/harness/)
        linters: [gosec] # tests make throwaway files, servers and seeded random numbers

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
