// Package ops is the last room. It holds what the commands do, apart from their
// flags and printing, which are in plugin/cli: pin, starter, cases, score,
// strategy, audit and doctor.
//
// Nothing here is on the path of a live call.
package ops
