tools:
  write:
    aliases: [save]
