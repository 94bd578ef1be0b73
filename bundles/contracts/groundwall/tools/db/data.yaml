# Database write: read anything, and write only orders. These checks need no
# database. With "database: default" and a connection, each write is tried first.
tools:
  execute:
    risk: medium
    aliases: [query the database, run sql]
    contract:
      sql:
        statement: sql
        write: orders
      result:
        rows: {field: rows_affected, max: 1000}
        freeze: true
