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
      # The layers of plugin/internal: each imports only those before it.
      rules:
        cert:
          files: ["**/plugin/cert/*.go", "!$test"]
          deny:
            - {pkg: net, desc: the verifier works offline}
            - {pkg: github.com/open-policy-agent, desc: the verifier stands alone}
  exclusions:
    presets: [std-error-handling]
    rules:
      - path: (_test\.go|^test/|/testenv/)
        linters: [gosec] # tests make throwaway files, servers and seeded random numbers

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
