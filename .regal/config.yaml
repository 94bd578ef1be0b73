capabilities:
  from:
    file: bin/capabilities.json # "make lint" writes it, with our builtins
project:
  roots: [policies, bundles/bank, bundles/coding-agent, bundles/contracts, bundles/github, plugin/internal/starter/files]
ignore:
  files: ["**/testdata/**"]
rules:
  imports:
    unresolved-reference:
      except-paths: [data.groundwall.*] # data, and the rules of a user's bundle
    unresolved-import:
      except-imports: [data.groundwall.limits, data.groundwall.settings]
