// Package evidence defines what a ledger stores and checks it, with no
// database and no private key. Start at [Checker], which takes the entries of
// a ledger or of an export in order.
//
// A leaf is one line of JSON, hashed as stored (RFC 6962):
//
//	{"v":1,"seq":7,"kind":"action","time":"2026-01-02T03:04:05.678Z","task":"…",
//	 "streams":["…"],"claims":[…],"private":"sha256:…","body":{…}}
//
// The private part lies beside the leaf: 32 random bytes of salt, then the
// data. "private" is the SHA-256 of both. An erased part is empty or all zeros.
//
// Where entries were archived and are not at hand, gaps stand in for them. A
// gap has the leaf "null", and keeps the hashes that the tree needs.
//
// A checkpoint is a C2SP signed note of three lines: origin, size and root.
//
// Every later release reads leaves of version 1.
package evidence
