# What each tool is taken to do. Correct what is wrong: "groundwall pin" keeps
# an entry until its tool's definition changes. See docs/grounding.md.

create_parcel:
  pinned: sha256:5491425ec79187d673f23c4c069e783afa5c66f9129e49c57e6f61c39ef50137
  effect: write
  action: [create]
  arguments: {depot: id} # corrected
list_depots:
  pinned: sha256:310e145c6ac3200ab1d13bd96e9df3b30ec12c091b230d3f98be39b19c99d377
  effect: read
  action: [look]
