# The built-in tools of Claude Code, Codex and Gemini CLI, as their hooks show
# them. Agents gain options with each release, so a schema names only the
# arguments that a contract reads. The hook adds _cwd, the working folder.
#
# After a change: groundwall pin --bundle . --server builtin tools.yaml
tools:
  # Claude Code and Codex
  - name: Bash
    description: Run a shell command.
    inputSchema: &command
      type: object
      properties: {_cwd: {type: string}, command: {type: string}}
      required: [command]

  # Claude Code
  - name: Read
    description: Read a file.
    inputSchema: &file
      type: object
      properties: {_cwd: {type: string}, file_path: {type: string}}
      required: [file_path]
  - {name: Write, description: Write a file., inputSchema: *file}
  - {name: Edit, description: Replace text in a file., inputSchema: *file}
  - name: NotebookEdit
    description: Change a cell of a notebook.
    inputSchema:
      type: object
      properties: {_cwd: {type: string}, notebook_path: {type: string}}
      required: [notebook_path]
  - name: Glob
    description: Find files by name.
    inputSchema: &search
      type: object
      properties: {_cwd: {type: string}, pattern: {type: string}, path: {type: string}, glob: {type: string}}
      required: [pattern]
  - {name: Grep, description: Search in files., inputSchema: *search}
  - name: WebFetch
    description: Read a web page.
    inputSchema:
      type: object
      properties: {_cwd: {type: string}, url: {type: string}, prompt: {type: string}}
      required: [url]
  - name: WebSearch
    description: Search the web.
    inputSchema: &query
      type: object
      properties: {query: {type: string}}
      required: [query]
  - {name: Agent, description: Start a subagent., inputSchema: &any {type: object}}
  - {name: ListAgents, description: List subagents., inputSchema: *any}
  - {name: AskUserQuestion, description: Ask the user., inputSchema: *any}
  - {name: EnterPlanMode, description: Start planning., inputSchema: *any}
  - {name: ExitPlanMode, description: Present a plan., inputSchema: *any}
  - {name: ReportFindings, description: Present findings., inputSchema: *any}
  - {name: Skill, description: Load a skill., inputSchema: *any}
  - {name: ToolSearch, description: Load the definitions of tools., inputSchema: *any}
  - {name: TodoWrite, description: Keep the agent's own list of steps., inputSchema: *any}
  - {name: TaskCreate, description: Add a step to the agent's own list., inputSchema: *any}
  - {name: TaskGet, description: Read a step of the agent's own list., inputSchema: *any}
  - {name: TaskList, description: Read the agent's own list of steps., inputSchema: *any}
  - {name: TaskUpdate, description: Change a step of the agent's own list., inputSchema: *any}
  - {name: TaskStop, description: Stop one of the agent's background jobs., inputSchema: *any}
  - {name: CronList, description: List the agent's timers., inputSchema: *any}
  - {name: CronDelete, description: Remove one of the agent's timers., inputSchema: *any}
  - {name: CronCreate, description: Set a timer that prompts the agent., inputSchema: *any}
  - {name: ScheduleWakeup, description: Set a timer that prompts the agent once., inputSchema: *any}
  - {name: Monitor, description: Watch a command or a socket in the background., inputSchema: *any}
  - {name: Workflow, description: Run a script that starts subagents., inputSchema: *any}
  - {name: EnterWorktree, description: Move to another work tree., inputSchema: *any}
  - {name: ExitWorktree, description: "Leave a work tree, and perhaps remove it.", inputSchema: *any}
  - {name: ListMcpResourcesTool, description: List the resources of MCP servers., inputSchema: *any}
  - {name: ReadMcpResourceTool, description: Read a resource of an MCP server., inputSchema: *any}
  - {name: ReadMcpResourceDirTool, description: List a folder of an MCP server's resources., inputSchema: *any}
  - {name: RefreshMcpTools, description: List the tools of MCP servers again., inputSchema: *any}
  - {name: WaitForMcpServers, description: Wait until MCP servers have started., inputSchema: *any}
  - {name: StructuredOutput, description: Give the final answer as JSON., inputSchema: *any}
  - {name: SendMessage, description: Send a message to another agent., inputSchema: *any}
  - {name: SubagentHandback, description: End a subagent., inputSchema: *any}
  - {name: TaskOutput, description: Read what a background job printed., inputSchema: *any}
  - {name: SendUserMessage, description: Tell the user something., inputSchema: *any}
  - {name: PushNotification, description: Tell the user something by a notification., inputSchema: *any}
  - {name: ReadNotifications, description: Read the agent's notifications., inputSchema: *any}
  - {name: ProposeGoal, description: Propose a goal to the user., inputSchema: *any}
  - {name: propose_skills, description: Propose skills to the user., inputSchema: *any}
  - {name: ShowOnboardingRolePicker, description: Ask the user for their role., inputSchema: *any}
  - {name: OfferChromeSetup, description: Offer to set up the browser extension., inputSchema: *any}
  - {name: EndConversation, description: End the conversation., inputSchema: *any}
  - {name: LSP, description: Ask a language server about the code., inputSchema: *any}
  - {name: PowerShell, description: Run a PowerShell command., inputSchema: *any}
  - {name: RemoteTrigger, description: Manage agents that run elsewhere on a schedule., inputSchema: *any}
  - {name: Artifact, description: Publish a page., inputSchema: *any}
  - {name: Projects, description: Read and change a hosted project., inputSchema: *any}
  - {name: SendUserFile, description: Send the user a file., inputSchema: *any}
  - {name: SendFeedback, description: Send a report to the agent's makers., inputSchema: *any}

  # Codex, which joins a tool's namespace and name
  - {name: apply_patch, description: "Add, change and delete files.", inputSchema: *command}
  - name: view_image
    description: Read a picture.
    inputSchema:
      type: object
      properties: {_cwd: {type: string}, path: {type: string}}
      required: [path]
  - {name: update_plan, description: Keep the agent's own list of steps., inputSchema: *any}
  - {name: request_user_input, description: Ask the user., inputSchema: *any}
  - {name: spawn_agent, description: Start a subagent., inputSchema: *any}
  - {name: list_agent_models, description: List the models for subagents., inputSchema: *any}
  - {name: write_stdin, description: Type into a running command., inputSchema: *any}
  - {name: list_mcp_resource_templates, description: List the resource templates of MCP servers., inputSchema: *any}
  - {name: request_user_input_async, description: Ask the user without waiting., inputSchema: *any}
  - {name: send_message_to_user_async, description: Tell the user something., inputSchema: *any}
  - {name: request_permissions, description: Ask the user to widen the agent's own sandbox., inputSchema: *any}
  - {name: list_available_plugins_to_install, description: List plugins., inputSchema: *any}
  - {name: request_plugin_install, description: Install a plugin., inputSchema: *any}
  - {name: tool_search, description: Load the definitions of tools., inputSchema: *any}
  - {name: wait, description: Wait for a running script., inputSchema: *any}
  - {name: wait_for_environment, description: Wait until the environment has started., inputSchema: *any}
  - {name: get_context_remaining, description: Tell how much context is left., inputSchema: *any}
  - {name: new_context, description: Start a new context window., inputSchema: *any}
  - {name: clocksleep, description: Wait., inputSchema: *any}
  - {name: clockcurr_time, description: Tell the time., inputSchema: *any}
  - {name: create_goal, description: Set the agent's own goal., inputSchema: *any}
  - {name: get_goal, description: Read the agent's own goal., inputSchema: *any}
  - {name: update_goal, description: Change the agent's own goal., inputSchema: *any}
  - {name: memoriesadd_ad_hoc_note, description: Add a note to the agent's memory., inputSchema: *any}
  - {name: memorieslist, description: List the agent's memories., inputSchema: *any}
  - {name: memoriesread, description: Read one of the agent's memories., inputSchema: *any}
  - {name: memoriessearch, description: Search the agent's memories., inputSchema: *any}
  - {name: skillslist, description: List skills., inputSchema: *any}
  - {name: skillsread, description: Load a skill., inputSchema: *any}
  - {name: collaborationspawn_agent, description: Start a subagent., inputSchema: *any}
  - {name: collaborationfollowup_task, description: Give a subagent another task., inputSchema: *any}
  - {name: collaborationsend_message, description: Send a message to another agent., inputSchema: *any}
  - {name: collaborationinterrupt_agent, description: Stop a subagent., inputSchema: *any}
  - {name: collaborationlist_agents, description: List subagents., inputSchema: *any}
  - {name: collaborationwait_agent, description: Wait for a subagent., inputSchema: *any}
  - {name: multi_agent_v1send_input, description: Send a message to a subagent., inputSchema: *any}
  - {name: multi_agent_v1wait_agent, description: Wait for a subagent., inputSchema: *any}
  - {name: multi_agent_v1resume_agent, description: Resume a subagent., inputSchema: *any}
  - {name: multi_agent_v1close_agent, description: Stop a subagent., inputSchema: *any}

  # Codex and Gemini CLI
  - {name: list_mcp_resources, description: List the resources of MCP servers., inputSchema: *any}
  - {name: read_mcp_resource, description: Read a resource of an MCP server., inputSchema: *any}

  # Gemini CLI
  - name: run_shell_command
    description: Run a shell command.
    inputSchema:
      type: object
      properties: {_cwd: {type: string}, command: {type: string}, dir_path: {type: string}}
      required: [command]
  - {name: read_file, description: Read a file., inputSchema: *file}
  - {name: write_file, description: Write a file., inputSchema: *file}
  - {name: replace, description: Replace text in a file., inputSchema: *file}
  - name: read_many_files
    description: Read the files that match patterns.
    inputSchema:
      type: object
      properties: {_cwd: {type: string}, include: {type: array, items: {type: string}}}
      required: [include]
  - name: list_directory
    description: List a folder.
    inputSchema:
      type: object
      properties: {_cwd: {type: string}, dir_path: {type: string}}
      required: [dir_path]
  - name: glob
    description: Find files by name.
    inputSchema: &search_folder
      type: object
      properties: {_cwd: {type: string}, pattern: {type: string}, dir_path: {type: string}, include_pattern: {type: string}}
      required: [pattern]
  - {name: grep_search, description: Search in files., inputSchema: *search_folder}
  - {name: google_web_search, description: Search the web., inputSchema: *query}
  - {name: web_fetch, description: Read the web pages that a prompt names., inputSchema: *any}
  - {name: write_todos, description: Keep the agent's own list of steps., inputSchema: *any}
  - {name: update_topic, description: Tell the user what the agent is doing., inputSchema: *any}
  - {name: ask_user, description: Ask the user., inputSchema: *any}
  - {name: enter_plan_mode, description: Start planning., inputSchema: *any}
  - {name: exit_plan_mode, description: Present a plan., inputSchema: *any}
  - {name: invoke_agent, description: Start a subagent., inputSchema: *any}
  - {name: complete_task, description: End a subagent., inputSchema: *any}
  - {name: activate_skill, description: Load a skill., inputSchema: *any}
  - {name: get_internal_docs, description: Read the agent's own manual., inputSchema: *any}
  - {name: list_background_processes, description: List the agent's background jobs., inputSchema: *any}
  - {name: read_background_output, description: Read what a background job printed., inputSchema: *any}
  - {name: tracker_create_task, description: Add a step to the agent's own list., inputSchema: *any}
  - {name: tracker_get_task, description: Read a step of the agent's own list., inputSchema: *any}
  - {name: tracker_list_tasks, description: Read the agent's own list of steps., inputSchema: *any}
  - {name: tracker_update_task, description: Change a step of the agent's own list., inputSchema: *any}
  - {name: tracker_add_dependency, description: Order two steps of the agent's own list., inputSchema: *any}
  - {name: tracker_visualize, description: Draw the agent's own list of steps., inputSchema: *any}
  - {name: take_snapshot, description: Read the page that the browser shows., inputSchema: *any}
  - {name: take_screenshot, description: Take a picture of the page that the browser shows., inputSchema: *any}
  - {name: analyze_screenshot, description: Describe the page that the browser shows., inputSchema: *any}

  # The hook puts this in the place of a built-in tool that is not listed above.
  - name: unpinned
    description: Use a tool that a later version of the agent has added.
    inputSchema:
      type: object
      properties: {tool: {type: string}, input: {type: object}}
      required: [tool, input]
