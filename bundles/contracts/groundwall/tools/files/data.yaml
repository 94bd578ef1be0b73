# A plain file tool, held to the same places as the shell.
tools:
  write:
    risk: medium
    contract:
      files:
        writes: path
        sandbox: /workspace
        read_only: "**/.git"
