package builtin

import "github.com/groundwall/groundwall/plugin/internal/config"

// Verifiers are the solver and the databases that contracts may consult.
type Verifiers struct{ config config.Verifiers }

// NewVerifiers returns verifiers that connect on first use.
func NewVerifiers(c config.Verifiers) *Verifiers { return &Verifiers{c} }

// Close lets go of every connection.
func (*Verifiers) Close() {}

var effectBuiltins []entry
