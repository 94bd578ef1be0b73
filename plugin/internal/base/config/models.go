package config

import (
	"errors"
	"fmt"
	"net/url"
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

// An Endpoint is an OpenAI-compatible server.
type Endpoint struct {
	// URL is the base of its routes, which usually ends in /v1.
	URL    string `mapstructure:"url"`
	APIKey string `mapstructure:"api_key"`
	// Timeout bounds one question, with its retries and its wait for a turn.
	Timeout time.Duration `mapstructure:"timeout"`
	// Concurrency is how many requests it gets at once.
	Concurrency int `mapstructure:"concurrency"`
}

func defaultModels() Models {
	e := Endpoint{Timeout: DefaultEndpointTimeout, Concurrency: DefaultEndpointConcurrency}
	return Models{Embeddings: e, Judge: e}
}

func (m Models) validate() error {
	return errors.Join(m.Embeddings.validate("models.embeddings"), m.Judge.validate("models.judge"))
}

func (e Endpoint) validate(key string) error {
	if u, err := url.Parse(e.URL); e.URL != "" && (err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https") {
		return fmt.Errorf("%s.url must be an http or https URL, such as http://localhost:8080/v1", key)
	}
	return errors.Join(positive(key+".timeout", e.Timeout), positive(key+".concurrency", e.Concurrency))
}
