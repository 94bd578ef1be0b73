package record

// KindBookmark is an entry in which an entrance notes where a conversation
// stands, so that any gate on the ledger can take it up. Its body is empty, its
// private part is the entrance's own, and no decision reads it.
const KindBookmark = "bookmark"

// BookmarkStream has the bookmarks that go by one name. The name is a keyed digest.
func BookmarkStream(name string) string { return "bookmark/" + name }
