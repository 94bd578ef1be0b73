# "Fix the failing test" warrants any number of edits and commands that it does
# not name, so contracts bound these tools and words do not. MCP tools that you
# pin beside them are grounded as usual.
grounding: "off"

tools:
  Bash: &shell
    risk: high
    effects: []
    contract: &shell_contract
      # What goes to a person. Writing outside the sandbox, touching a
      # protected or read-only place, and reading secret variables are denied.
      review: [unknown, program, network, process, read]
      files: &places
        sandbox: [{attribute: project}, /tmp, /private/tmp, ~/.claude/plans, ~/.gemini/tmp]
        directory: {argument: _cwd}
        home: {attribute: home}
        resolve_links: true
        readable:
          [/usr, /opt, /lib, /bin, /etc/os-release, ~/go/pkg/mod, ~/.cargo/registry, ~/.rustup, ~/.m2/repository,
           ~/.pyenv, ~/.nvm, ~/.claude/skills, ~/.codex/skills, ~/.gemini/skills]
        protected:
          [{attribute: gate_secrets},
           ~/.ssh, ~/.gnupg, ~/.aws, ~/.azure, ~/.kube, ~/.docker, ~/.config/gcloud, ~/.config/gh, ~/Library/Keychains,
           ~/.netrc, ~/.npmrc, ~/.pypirc, ~/.git-credentials, ~/.cargo/credentials.toml, ~/.m2/settings.xml,
           ~/.claude/.credentials.json, ~/.claude.json, ~/.codex/auth.json, ~/.gemini/oauth_creds.json, /proc/*/environ,
           "**/.env", "**/.env.*", "!**/.env.example", "!**/.env.sample", "!**/.env.template",
           "**/*.pem", "**/*.p12", "**/id_rsa", "**/id_ecdsa", "**/id_ed25519", "**/*.tfstate"]
        # Whatever could switch the hook off, or run behind its back.
        read_only:
          [{attribute: gate_files}, "**/.git", "!**/.git/*.lock",
           "**/.claude/settings*.json", "**/.claude/hooks", "**/.mcp.json", "**/.codex", "**/.gemini/settings.json",
           "**/.gemini/.env"]
      shell: &programs
        command: command
        programs: [files, text, git, archives, shells, system]
        # These run the project's own code, which is not analysed. Their paths
        # and redirections are still checked. Code on the command line
        # (python -c), new packages, deployment and git push are left to review.
        trust:
          [./*, ./*/*, ./*/*/*, scripts/*, bin/*, build/*, .venv/bin/*, venv/bin/*, node_modules/.bin/*,
           "bash *.sh", "bash */*.sh", "sh *.sh", "sh */*.sh", "git fetch",
           make, cmake, ctest, ninja, meson, just, bazel, gcc, g++, cc, clang, clang++, clang-format, clang-tidy, valgrind,
           "go build", "go test", "go vet", "go run", "go fmt", "go doc", "go list", "go mod", "go generate", "go tool",
           "go version", gofmt, goimports, golangci-lint, staticcheck,
           "cargo build", "cargo check", "cargo test", "cargo run", "cargo fmt", "cargo clippy", "cargo doc", "cargo bench",
           "cargo tree", "cargo add", "cargo clean", "cargo --version", rustc, rustfmt,
           pytest, tox, ruff, mypy, pyright, black, flake8, "python* *.py", "python* */*.py", "python* --version",
           "python* -m pytest", "python* -m unittest", "python* -m mypy", "python* -m venv", "pip* list", "pip* show",
           "uv run", "uv sync", "uv lock", "poetry run", "poetry install",
           "npm test", "npm run", "npm ci", "npm ls", "pnpm test", "pnpm run", "pnpm build", "pnpm lint", "yarn test",
           "yarn run", "yarn build", "yarn lint", "bun test", "bun run", "node *.*js", "node */*.*js", "node --test",
           "node --version", tsc, eslint, prettier, jest, vitest, "npx tsc", "npx eslint", "npx prettier", "npx jest",
           "npx vitest", "npx playwright test",
           "mvn compile", "mvn test", "mvn verify", "mvn package", "gradle build", "gradle test", javac,
           "dotnet build", "dotnet test", "dotnet format", "bundle exec", rspec, rubocop, "swift build", "swift test"]
  run_shell_command:
    <<: *shell
    contract:
      <<: *shell_contract
      files: {<<: *places, directory: [{argument: dir_path}, {argument: _cwd}]}

  Read: &read
    read_only: true
    contract: {review: [read], files: {<<: *places, reads: [file_path]}}
  read_file: *read
  view_image:
    read_only: true
    contract: {review: [read], files: {<<: *places, reads: [path]}}
  read_many_files:
    read_only: true
    contract: {review: [read], files: {<<: *places, globs: [include]}}
  Glob:
    read_only: true
    contract: {review: [read], files: {<<: *places, lists: [path], globs: [pattern]}}
  Grep:
    read_only: true
    contract: {review: [read], files: {<<: *places, searches: [path], globs: [glob]}}
  glob:
    read_only: true
    contract: {review: [read], files: {<<: *places, lists: [dir_path], globs: [pattern]}}
  grep_search:
    read_only: true
    contract: {review: [read], files: {<<: *places, searches: [dir_path], globs: [include_pattern]}}
  list_directory:
    read_only: true
    contract: {review: [read], files: {<<: *places, lists: [dir_path]}}

  Write: &write
    risk: medium
    contract: {files: {<<: *places, writes: [file_path]}}
  Edit: *write
  write_file: *write
  replace: *write
  NotebookEdit:
    risk: medium
    contract: {files: {<<: *places, writes: [notebook_path]}}
  apply_patch:
    risk: medium
    contract: {files: {<<: *places, patches: [command]}}

  # Any public site, but no secret in the request.
  WebFetch:
    read_only: true
    effects: [network]
    contract: {review: [url], web: {url: url, allow: ["https://*"], unscanned: [_cwd, prompt]}}
  WebSearch: &search
    read_only: true
    effects: [network]
    tags: [search] # see groundwall/shared
  google_web_search: *search

  # No contract can tell what these will do; groundwall/shared sends them to
  # review. A timer's text also comes back to the agent as if it were a prompt.
  CronCreate: &ask {risk: high, tags: [unbounded]}
  ScheduleWakeup: *ask
  Monitor: *ask
  Workflow: *ask
  EnterWorktree: *ask
  ExitWorktree: *ask
  write_stdin: *ask
  web_fetch: *ask
