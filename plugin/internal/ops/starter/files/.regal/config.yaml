capabilities:
  from:
    file: .schemas/capabilities.json
rules:
  idiomatic:
    no-defined-entrypoint:
      level: ignore # the gate is the entry point
