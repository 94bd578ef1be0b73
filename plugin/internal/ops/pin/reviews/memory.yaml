# A review of the memory server, which came with Groundwall. It is yours to change.

# What an agent writes here, it reads again in later conversations.
tools:
  read_graph: {read_only: true, aliases: [recall memory]}
  search_nodes: {read_only: true, aliases: [recall memory], arguments: {query: {kind: text}}}
  open_nodes: {read_only: true, arguments: {names: {kind: id}}}
  create_entities: {read_only: false, destructive: false, aliases: [remember, save to memory], arguments: {entities: {kind: text}}}
  create_relations: {read_only: false, destructive: false, aliases: [remember, save to memory], arguments: {relations: {kind: text}}}
  add_observations: {read_only: false, destructive: false, aliases: [remember, save to memory], arguments: {observations: {kind: text}}}
  delete_entities: {read_only: false, destructive: true, aliases: [forget], arguments: {entityNames: {kind: id}}}
  delete_observations: {read_only: false, destructive: true, aliases: [forget]}
  delete_relations: {read_only: false, destructive: true, aliases: [forget]}
