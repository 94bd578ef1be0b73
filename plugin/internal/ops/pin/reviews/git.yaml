# A review of the git server, which came with Groundwall. It is yours to change.
{{if .Folders}}
contract:
  files:
    sandbox: {{quote .Folders}}
{{- if .Home}}
    home: {{quote .Home}}
{{- end}}
    resolve_links: true
{{- else}}
# To keep every tool within some repositories:
# contract:
#   files: {sandbox: [/home/me/project], resolve_links: true}
{{- end}}

# No tool reaches a remote.
tools:
  # Its 'use "git add"' is not an order that somebody planted.
  git_status: {read_only: true, advises: true, arguments: {repo_path: {kind: path}}}
  git_branch: {read_only: true, arguments: {repo_path: {kind: path}, branch_type: {kind: none}}}
  git_log: {read_only: true, arguments: {repo_path: {kind: path}, max_count: {kind: none}}}
  git_diff_staged: &diffs
    read_only: true
    tags: [reads_files]
    arguments: {repo_path: {kind: path}, context_lines: {kind: none}}
  git_diff_unstaged: *diffs
  git_diff: {read_only: true, tags: [reads_files], arguments: {repo_path: {kind: path}, target: {kind: id}, context_lines: {kind: none}}}
  git_show: {read_only: true, tags: [reads_files], arguments: {repo_path: {kind: path}, revision: {kind: id}}}
  git_add:
    read_only: false
    destructive: false
    risk: low
    aliases: [stage changes, commit changes]
    arguments: {repo_path: {kind: path}, files: {kind: path}}
  git_reset: {read_only: false, destructive: true, aliases: [unstage changes], arguments: {repo_path: {kind: path}}}
  git_commit: {read_only: false, destructive: false, arguments: {repo_path: {kind: path}, message: {kind: text}}}
  git_create_branch: {read_only: false, destructive: false, arguments: {repo_path: {kind: path}, branch_name: {kind: other}, base_branch: {kind: id}}}
  git_checkout: {read_only: false, destructive: false, aliases: [switch branch], arguments: {repo_path: {kind: path}, branch_name: {kind: id}}}
