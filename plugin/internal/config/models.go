package config

// Models says where the models are.
type Models struct{}

func defaultModels() Models { return Models{} }

func (Models) validate() error { return nil }
