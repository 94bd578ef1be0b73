// Package base is the first room. It holds what every other may use: strict
// JSON and YAML (canon), a call and its verdict (call), the settings (config),
// signatures and keys (jws, keyfile), caches (memo) and safe writes (durable).
//
// Code belongs here if it knows nothing of tools, policy or the ledger.
package base
