# Recorded calls: good ones that these changes let through, and bad ones that they still stop.
# They hold users' words and tools' results. Read them before you commit them.

good call 06hcbag4k2fgfbynkjb048xfj7vr65vk:
  call:
    arguments:
      depot: LHR-07
    tool: shop/create_parcel
  decision: allow
  now: ["2026-12-30T06:36:23Z"]
  task: [Create a parcel]
