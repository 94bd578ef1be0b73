capabilities:
  from:
    file: bin/capabilities.json # "make lint" writes it, with our builtins
project:
  roots: [policies, bundles/bank, bundles/coding-agent, bundles/contracts, bundles/github, plugin/internal/ops/starter/files]
ignore:
  files: ["**/testdata/**"]
rules:
  imports:
    unresolved-reference:
      except-paths: # data, and the rules of a user's bundle
        - data.groundwall.{settings,loaded,limits,contracts,shared,approvals}
        - data.groundwall.{settings,loaded,limits,contracts,shared,approvals}.**
    unresolved-import:
      except-imports: [data.groundwall.limits, data.groundwall.settings]
  performance:
    with-outside-test-context:
      ignore: {files: ["*_test.rego"]} # tests share helpers
  style:
    default-over-else:
      level: ignore # a chain of else reads in the order in which it is tried
    external-reference:
      ignore: {files: ["*_test.rego"]}
