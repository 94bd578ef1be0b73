# A review of the fetch server, which came with Groundwall. It is yours to change.
{{if .Sites}}
contract:
  web:
    allow: {{quote .Sites}}
{{- else}}
# To keep it to some sites, or with "*" to any that is public:
# contract:
#   web: {allow: [example.com, "*.example.com"]}
{{- end}}

tools:
  # It changes nothing, but its URL can carry data out.
  fetch:
    read_only: true
    open_world: true
    effects: [network]
    tags: [sends]
    arguments: {url: {kind: url}, max_length: {kind: none}, start_index: {kind: none}, raw: {kind: none}}
