# A review of the SQLite server, which came with Groundwall. It is yours to change.

# The server states no annotations, and checks only a statement's first word.
tools:
  list_tables: {read_only: true, open_world: false}
  describe_table: {read_only: true, open_world: false, arguments: {table_name: {kind: id}}}
  read_query:
    read_only: true
    open_world: false
    arguments: {query: {kind: command}}
    contract:
      review: [unknown]
      sql: {statement: query, dialect: sqlite}
  write_query:
    read_only: false
    destructive: true
    open_world: false
    arguments: {query: {kind: command}}
    contract:
      # A person is asked about DROP, ALTER, and an UPDATE or DELETE of every row.
      review: [unknown, statement, unbounded]
      # To confine it, name the tables instead of public.*.
      sql: {statement: query, dialect: sqlite, write: ["public.*"], where: range}
  create_table: {read_only: false, destructive: false, open_world: false, arguments: {query: {kind: command}}}
  append_insight: {read_only: false, destructive: false, open_world: false, risk: low, arguments: {insight: {kind: text}}}
