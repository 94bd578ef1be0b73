package config

import (
	"errors"
	"fmt"
	"time"
)

// The limits of an endpoint for which none are set.
const (
	DefaultEndpointTimeout     = 10 * time.Second
	DefaultEndpointConcurrency = 4
)

// Models says where the models are. The bundle says which are used.
type Models struct {
	// Dir holds the files of the built-in encoder. Without it they are
	// downloaded to the cache on first use.
	Dir string `mapstructure:"dir"`
	// Offline forbids that download.
	Offline bool `mapstructure:"offline"`

	Embeddings Endpoint `mapstructure:"embeddings"`
	Judge      Endpoint `mapstructure:"judge"`
}

// Anthropic, as an endpoint's API, is its Messages.
const Anthropic = "anthropic"

// An Endpoint is a model's server.
type Endpoint struct {
	// URL is the base of its routes, which usually ends in /v1.
	URL    string `mapstructure:"url"`
	APIKey string `mapstructure:"api_key"`
	// Timeout bounds one question, with its retries and its wait for a turn.
	Timeout time.Duration `mapstructure:"timeout"`
	// Concurrency is how many requests it gets at once.
	Concurrency int `mapstructure:"concurrency"`

	// For the judge only. API is openai, which is the default, or [Anthropic].
	API string `mapstructure:"api"`
	// TokensPerHour, if set, is how many this process may use.
	TokensPerHour int64 `mapstructure:"tokens_per_hour"`
}

func defaultModels() Models {
	e := Endpoint{Timeout: DefaultEndpointTimeout, Concurrency: DefaultEndpointConcurrency}
	return Models{Embeddings: e, Judge: e}
}

func (m Models) validate() error {
	if m.Embeddings.API != "" || m.Embeddings.TokensPerHour != 0 {
		return errors.New("api and tokens_per_hour are settings of models.judge, not of models.embeddings")
	}
	if m.Judge.TokensPerHour < 0 {
		return positive("models.judge.tokens_per_hour", m.Judge.TokensPerHour)
	}
	return errors.Join(m.Embeddings.validate("models.embeddings"), m.Judge.validate("models.judge"),
		oneOf("models.judge.api", m.Judge.API, "openai", Anthropic))
}

func (e Endpoint) validate(key string) error {
	if e.URL != "" && WebURL(e.URL) == nil {
		return fmt.Errorf("%s.url must be an http or https URL, such as http://localhost:8080/v1", key)
	}
	return errors.Join(positive(key+".timeout", e.Timeout), positive(key+".concurrency", e.Concurrency))
}
