package config

// Verifiers says where the solver and the databases are.
type Verifiers struct{}

func defaultVerifiers() Verifiers { return Verifiers{} }

func (Verifiers) validate() error { return nil }
