# Code execution: common file tools and git, inside /workspace, with no network.
tools:
  run:
    risk: medium
    effects: [] # neither network nor process
    aliases: [run a command, shell, terminal]
    contract:
      shell:
        command: command
        programs: [files, text, archives, git]
      files:
        sandbox: /workspace
        readable: [/usr, /bin, /etc/hosts, /etc/hostname, /etc/os-release]
        # Git runs the hooks and programs that are named in here.
        read_only: ["**/.git", "!**/.git/*.lock"]
      result:
        exit_code: exit_code
        schema:
          type: object
          required: [stdout]
          properties:
            stdout: {type: string}
            stderr: {type: string}
