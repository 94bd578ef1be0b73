// Package entrance is the room for the ways in to the gate: httpapi, mcp, envoy,
// hook and gateway, the console for people, and auth for their credentials. An entrance finds the user's words
// and the call in its protocol, asks the gate, and renders the verdict. No rule
// about what may run belongs here.
//
// The package itself is what they share: [Listener] serves, [Limit] sheds load,
// [ReadBody] and [Gzipped] read a body, and [Draining] lets a refused request
// finish. httpapi.Client calls a gate that runs elsewhere.
package entrance
