# A review of the time server, which came with Groundwall. It is yours to change.

tools:
  get_current_time: {read_only: true, open_world: false, arguments: {timezone: {kind: none}}}
  convert_time: {read_only: true, open_world: false, arguments: {source_timezone: {kind: none}, target_timezone: {kind: none}}}
