// Package builtin holds the functions that Groundwall adds to Rego. Each
// supplies a fact and decides nothing.
//
// All of them stand in one table and are registered with OPA when the package
// is loaded, so that both engines, and OPA's own commands, run the same code.
//
// docs/reference/contracts.md introduces those that a bundle is likely to call.
// The gate's library of contracts uses them more fully.
//
// # Commands and paths
//
// An access is {op, path, glob, tree}, where op is list, read, write or remove.
//
// groundwall.shell takes the options edition, directory, home, temp, trust, looks,
// runners, granted, work and disposable. It answers programs (name, group), accesses,
// handed (to trusted programs), sweeps, deeds, grantable, interactive, network,
// processes, secrets and unknown. Without edition 2 it also gives whatever the
// coarser analysis of the first release finds.
// groundwall.asked_for takes one of those deeds, as {kind, command, targets}.
//
// groundwall.paths takes directory, home, op, tree, syntax and deep. The syntax is
// path, glob or patch. With deep, a glob's alternatives count singly, and if it is
// true they apply in every folder below.
//
// # SQL
//
// Each of the writes of groundwall.sql has table, operation, bound, rows, sets and pinned.
//
// groundwall.prove takes {sql, parameters, tables, task, thorough}. It answers reason,
// counterexample and result: proved, refuted, unknown or unavailable.
//
// groundwall.dry_run takes a database's name and {sql, parameters, references}. It
// answers reason, rows by table, orphans and result: done, rejected or unavailable.
// It runs whatever functions the statement calls, so check groundwall.sql first.
//
// Outside a gate, both answer unavailable.
//
// # Tools and words
//
// groundwall.semantic_check and groundwall.discover need no task or ledger. A tool
// is an MCP definition, which may also have server, aliases and tags. In a contract
// it may be input.tool, or the name of a pinned tool. Outside a gate they use the
// English word lists, and the matcher of GROUNDWALL_MATCHER. discover never asks the judge.
//
// groundwall.behavior_hash and groundwall.manifest_hash take an MCP definition,
// which may also have server and review.
//
// groundwall.ground and groundwall.logistic are for the gate's own Rego, and the
// answers of the first may change.
package builtin
