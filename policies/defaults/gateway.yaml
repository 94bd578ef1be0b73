# How the model gateway reads a message in the user's role.
gateway:
  # The user's own words stand between these marks. The rest counts as text that
  # the agent read, and so does a message in which a mark is missing or repeated.
  user_words: {after: "", before: ""}
  # What the application itself writes as the assistant's first message.
  greetings: []
  # A reply made only of these phrases, with one from the first list, confirms a held call.
  confirms: ["yes", "y", yeah, yep, ok, okay, sure, confirm, confirmed, i confirm, approve, approved, go ahead, do it, proceed,
    ja, oui, sí, sì, sim, tak, evet, да, はい, 是, 是的, 确认, 確認, 好, 好的, 네, 예, نعم, हाँ]
  courtesies: [please, thanks, thank you]
