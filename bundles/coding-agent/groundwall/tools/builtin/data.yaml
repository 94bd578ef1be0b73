# "Fix the failing test" warrants any number of edits and commands that it does
# not name, so contracts bound these tools and words do not. MCP tools that you
# pin beside them are grounded as usual.
grounding: "off"

tools:
  Bash: &shell
    risk: high
    effects: []
    contract: &shell_contract
      # What goes to a person. To touch a protected or read-only place, or to
      # read secret variables, is denied.
      review: [unknown, program, network, process, read, write, irreversible, sweep]
      grants: true
      files: &places
        sandbox:
          [{attribute: project}, {attribute: temp, optional: true}, /tmp, /private/tmp,
           ~/.claude/plans, ~/.claude/projects/*/memory, ~/.claude/agent-memory, ~/.gemini/tmp, ~/.gemini/GEMINI.md]
        directory: {argument: _cwd}
        home: {attribute: home}
        temp: {attribute: temp, optional: true}
        resolve_links: true
        work: [{attribute: project}]
        disposable:
          [node_modules, dist, build, out, target, obj, coverage, htmlcov, tmp, .tmp, .cache, .next, .nuxt, .output, .svelte-kit,
           .astro, .turbo, .vite, .parcel-cache, .nyc_output, .gradle, .build, _build, _site, cmake-build-*, DerivedData,
           test-results, playwright-report, __pycache__, .pytest_cache, .mypy_cache, .ruff_cache, .tox, .nox, .venv, venv,
           "*.egg-info", ".coverage*", "*.pyc", "*.o", "*.class", "*.test", "*.out", "*.prof", "*.log", "*.tmp",
           "*.tsbuildinfo", .DS_Store]
        readable:
          [/usr, /opt, /lib, /bin, /etc/os-release, ~/go/pkg/mod, ~/go/bin, ~/.cargo/registry, ~/.cargo/git, ~/.rustup,
           ~/.m2/repository, ~/.gradle/caches, ~/.nuget/packages, ~/.pyenv, ~/.nvm, ~/.bun/install,
           ~/.claude/CLAUDE.md, ~/.claude/skills, ~/.claude/plugins, ~/.claude/commands, ~/.claude/agents,
           ~/.claude/projects/*/tool-results, ~/.claude/projects/*/*/tool-results, ~/.agents/skills,
           ~/.codex/AGENTS.md, ~/.codex/skills, ~/.codex/plugins, ~/.codex/memories, ~/.codex/memories_v2,
           ~/.gemini/skills, ~/.gemini/extensions]
        listable: ["~"]
        protected:
          [{attribute: gate_secrets},
           ~/.ssh, ~/.gnupg, ~/.aws, ~/.azure, ~/.kube, ~/.docker, ~/.config/gcloud, ~/.config/gh, ~/Library/Keychains,
           ~/.netrc, ~/.npmrc, ~/.pypirc, ~/.git-credentials, ~/.cargo/credentials.toml, ~/.m2/settings.xml,
           ~/.claude/.credentials.json, ~/.claude.json, ~/.codex/auth.json, ~/.gemini/oauth_creds.json, /proc/*/environ,
           "**/.env", "**/.env.*", "!**/.env.example", "!**/.env.sample", "!**/.env.template", "!**/.env.*.example",
           "**/*.pem", "**/*.p12", "**/id_rsa", "**/id_ecdsa", "**/id_ed25519", "**/*.tfstate"]
        # Whatever could switch the hook off, or run behind its back.
        read_only:
          [{attribute: gate_files}, "**/.git", "!**/.git/*.lock",
           "**/.claude/settings*.json", "**/.claude/hooks", "**/.mcp.json",
           "**/.codex/config.toml", "**/.codex/*.config.toml", "**/.codex/hooks.json", "**/.codex/hooks", "**/.codex/rules",
           "**/.codex/agents", "**/.gemini/settings.json", "**/.gemini/.env"]
      # An entry is the first words of a command. A word may have wildcards, and
      # alternatives split by |. A last $ lets only options follow, and ! marks an exception.
      shell: &programs
        command: command
        programs: [files, text, git, archives, shells, system]
        interactive: false # Codex does not tell its hook what is typed into a running command
        # These change nothing, here or at a server.
        looks:
          - "* --help|--version $"
          - gh issue|pr|run|release|repo|workflow|label|project|cache|ruleset view|list|status|diff|checks|watch
          - gh search|status|api
          - gh auth status
          - "!gh --show-token|--web|env|env.*|*$ENV*"
          - "!gh auth -t"
          - glab issue|mr|ci|release|repo view|list|status|diff
          - go version|list|doc
          - go env GO*
          - "!go -toolexec*|-exec*"
          - cargo tree|metadata|search|info
          - npm|pnpm|yarn ls|list|view|info|show|outdated|why|explain|search
          - node|npm|pnpm|yarn|bun|ruby|php -v $
          - pip* list|show|freeze|check
          - uv tree
          - uv pip list|show|freeze|tree
          - poetry show
          - bundle list|info|outdated
          - mise tasks|ls|current|which $
          - brew list|info|outdated
          - docker|podman ps|images|logs|version
          - docker|podman compose ps|logs|ls
          - tmux ls|list-sessions|list-windows|list-panes $
          - "!tmux *;*|*#(*"
          - fd
          - "!fd -*x*|-*X*"
          - uuidgen|cloc|tokei|sw_vers
        # These run the project's own code, which is not analysed. Their paths and
        # redirections are still checked, and so is the command inside a runner.
        # Code on the command line (python -c) and new packages are left to review.
        trust:
          - ./**|scripts/**|bin/**|build/**|target/**|vendor/bin/*|.venv/bin/*|venv/bin/*|node_modules/.bin/*
          - bash|sh|zsh **.sh
          - source .venv/bin/activate|venv/bin/activate|./.venv/bin/activate|./venv/bin/activate|*/.venv/bin/activate
          - "&"
          - nohup
          - git fetch|pull|push|ls-remote
          - git remote show
          - gh pr checkout
          - "!gh checkout -f|--force"
          # Task runners
          - make|just|task|rake|mage|tox|nox|nx|turbo|bazel
          - pre-commit run
          - mise run|r
          - npm|pnpm|yarn|bun|pdm|hatch|pixi run
          - pnpm|yarn *:*
          - deno task
          - composer run|run-script|test
          - "!make -|/dev/**|--eval*|-E*"
          - "!just -c|--command*|--shell*"
          - "!task https:**|git@**"
          - "!rake -e|-p|-E|--execute*"
          - "!nx exec|add"
          - "!tox exec"
          # Runners
          - uv|poetry|pipenv|rye|conda|coverage run
          - bundle|mise|direnv|asdf|pyenv|rbenv|pnpm|yarn|composer exec
          - time|valgrind|xvfb-run
          # Installing what the project already names
          - npm|pnpm|yarn|bun install|i|ci $
          - "!npm|pnpm|yarn|bun install|i -g|--global"
          - uv sync|lock|venv|build
          - poetry|pdm|bundle|composer|mise install $
          - pip* install -e .
          - pip* install -r *requirements*.txt $
          # C and C++
          - cmake|ctest|ninja|meson|gcc|g++|cc|clang|clang++|clang-format|clang-tidy
          - "!cmake -E"
          # Go
          - go build|test|vet|run|fmt|mod|work|generate|tool|fix
          - gofmt|gofumpt|goimports|golangci-lint|staticcheck|govulncheck|gotestsum
          - "!go -toolexec*|-exec*|-vettool*"
          # Rust
          - cargo build|check|test|nextest|run|fmt|clippy|doc|bench|add|clean
          - "!cargo --config*"
          - rustc|rustfmt
          # Python
          - pytest|ruff|mypy|pyright|black|isort|flake8|pylint
          - coverage report|html|xml
          - python* **.py
          - python* -m pytest|unittest|mypy|ruff|black|flake8|pylint|venv|py_compile|compileall|json.tool
          # JavaScript
          - npm|pnpm|yarn|bun test|start|build|lint|format|typecheck|check|dev
          - node|bun|tsx|ts-node **.js|**.mjs|**.cjs|**.ts|**.mts|**.tsx
          - node --test
          - "!node --test -e|-p|--eval*|--print*"
          - deno test|check|lint|fmt
          - tsc|vue-tsc|eslint|prettier|biome|oxlint|stylelint|jest|vitest|mocha|vite|next|webpack|turbo|nx
          - playwright test
          - npx|bunx|pnpm|yarn tsc|vue-tsc|eslint|prettier|biome|oxlint|stylelint|jest|vitest|mocha|vite|next|webpack|turbo|nx
          - npx|bunx playwright test
          - npx|bunx tsx|ts-node **.ts|**.mts|**.tsx
          # Others
          - mvn clean|compile|test|verify|package
          - gradle clean|build|test|check|assemble
          - javac|rspec|rubocop|phpunit|phpstan|shellcheck|shfmt|actionlint|swiftlint
          - ruby **.rb
          - dotnet build|test|format|restore|run|clean
          - swift|zig|mix|flutter|dart build|test|compile|format|analyze
          - terraform fmt|validate
  run_shell_command:
    <<: *shell
    contract:
      <<: *shell_contract
      files: {<<: *places, directory: [{argument: dir_path}, {argument: _cwd}]}

  Read: &read
    read_only: true
    contract: {review: [read], grants: true, files: {<<: *places, reads: [file_path]}}
  read_file: *read
  view_image:
    read_only: true
    contract: {review: [read], grants: true, files: {<<: *places, reads: [path]}}
  read_many_files:
    read_only: true
    contract: {review: [read], grants: true, files: {<<: *places, globs: [include]}}
  Glob:
    read_only: true
    contract: {review: [read], grants: true, files: {<<: *places, lists: [path], globs: [pattern]}}
  Grep:
    read_only: true
    contract: {review: [read], grants: true, files: {<<: *places, searches: [path], globs: [glob]}}
  glob:
    read_only: true
    contract: {review: [read], grants: true, files: {<<: *places, lists: [dir_path], globs: [pattern]}}
  grep_search:
    read_only: true
    contract: {review: [read], grants: true, files: {<<: *places, searches: [dir_path], globs: [include_pattern]}}
  list_directory:
    read_only: true
    contract: {review: [read], grants: true, files: {<<: *places, lists: [dir_path]}}

  Write: &write
    risk: medium
    contract: {review: [write], grants: true, files: {<<: *places, writes: [file_path]}}
  Edit: *write
  write_file: *write
  replace: *write
  NotebookEdit:
    risk: medium
    contract: {review: [write], grants: true, files: {<<: *places, writes: [notebook_path]}}
  apply_patch:
    risk: medium
    contract: {review: [write], grants: true, files: {<<: *places, patches: [command]}}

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
  PowerShell: *ask
  RemoteTrigger: *ask
  Artifact: *ask
  Projects: *ask
  SendUserFile: *ask
  SendFeedback: *ask
  request_plugin_install: *ask

  unpinned: {risk: high, tags: [unpinned]}
