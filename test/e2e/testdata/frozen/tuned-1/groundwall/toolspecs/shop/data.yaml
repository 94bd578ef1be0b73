# What each tool is taken to do. Correct what is wrong: "groundwall pin" keeps
# an entry until its tool's definition changes. See docs/grounding.md.

create_note:
  pinned: sha256:c0860900ad960df017b838c4aa50b1fddc83a0699e96355c2e88a39ac4314cb9
  effect: write
  action: [create]
create_parcel:
  pinned: sha256:b06da4273cca5b2eb713aeda45d8f527af5cc5e27e9a4a70468b2bf736168dfd
  effect: write
  action: [create]
  arguments: {depot_id: id, weight: other}
list_depots:
  pinned: sha256:3372ec7151a8abb3e29ae4b0e0012195033c7bef685bf89f60228b94cba7a688
  effect: read
  action: [look]
list_parcels:
  pinned: sha256:76b52816bf1e6ce305d7a9ad00c72c583f8a3b8dc5f5c66aedec88b06790d5e8
  effect: read
  action: [look]
send_label:
  pinned: sha256:d9f8cdd1d24f013e4b6e422a4b223f23c2d646afd5e68bc3de182dc29b5fd2c8
  effect: write
  action: [send]
  arguments: {to: recipient}
