# A review of the filesystem server, which came with Groundwall. It is yours to change.
{{if .Folders}}
contract:
  files:
    sandbox: {{quote .Folders}}
{{- if .Home}}
    home: {{quote .Home}}
{{- end}}
    resolve_links: true
{{- else}}
# To keep every tool within some folders:
# contract:
#   files: {sandbox: [/home/me/project], resolve_links: true}
{{- end}}

tools:
  read_file: &reads_one
    read_only: true
    tags: [reads_files]
    arguments: {path: {kind: path}, head: {kind: none}, tail: {kind: none}}
  read_text_file: *reads_one
  read_media_file: {read_only: true, tags: [reads_files], arguments: {path: {kind: path}}}
  read_multiple_files: {read_only: true, tags: [reads_files], arguments: {paths: {kind: path}}}
  get_file_info: &lists {read_only: true, arguments: {path: {kind: path}}}
  list_directory: *lists
  list_directory_with_sizes: *lists
  directory_tree: {read_only: true, arguments: {path: {kind: path}, excludePatterns: {kind: none}}}
  search_files: {read_only: true, arguments: {path: {kind: path}, pattern: {kind: text}, excludePatterns: {kind: none}}}
  list_allowed_directories: {read_only: true}
  create_directory: {read_only: false, destructive: false, arguments: {path: {kind: path}}}
  write_file: {read_only: false, destructive: true, arguments: {path: {kind: path}, content: {kind: text}}}
  edit_file: {read_only: false, destructive: true, arguments: {path: {kind: path}, edits: {kind: text}}}
  move_file: {read_only: false, destructive: true, arguments: {source: {kind: path}, destination: {kind: path}}}
