// Package policy is the room that runs Rego: a bundle frozen and compiled
// (snapshot), the two ways to evaluate it (engine), and the builtins through
// which it asks the earlier rooms for facts (builtin).
//
// Rules, thresholds and weights do not belong here. They are in /policies.
package policy
