package config

import (
	"errors"
	"fmt"
	"strings"

	"golang.org/x/net/http/httpguts"
)

// Gateway holds the settings of the model gateway.
type Gateway struct {
	// Upstream is the provider's origin. Setting it turns the gateway on.
	Upstream string `mapstructure:"upstream"`
	// Server is the pinned server that a tool's name means, if several have that name.
	Server string `mapstructure:"server"`
	// PrincipalHeader names the header that says whom a conversation acts for.
	PrincipalHeader string `mapstructure:"principal_header"`
	// AttributeHeaders give a task's attributes, each as "attribute=Header".
	AttributeHeaders []string `mapstructure:"attribute_headers"`
	// Retries is how often the model may try again, in one request, after a refusal.
	Retries         int `mapstructure:"retries"`
	MaxMessageBytes int `mapstructure:"max_message_bytes"`
}

func defaultGateway() Gateway { return Gateway{Retries: 2, MaxMessageBytes: 32 << 20} }

func (g Gateway) validate() error {
	errs := []error{positive("gateway.max_message_bytes", g.MaxMessageBytes)}
	if g.Retries < 0 || g.Retries > 10 {
		errs = append(errs, fmt.Errorf("gateway.retries is %d, but must be from 0 to 10", g.Retries))
	}
	switch u := WebURL(g.Upstream); {
	case g.Upstream == "":
	case u == nil:
		errs = append(errs, errors.New("gateway.upstream must be an http or https URL, such as https://api.openai.com"))
	case u.User != nil || u.RawQuery != "":
		errs = append(errs, errors.New("gateway.upstream holds a credential or a query, but the gateway has no key of its own: each application sends its own"))
	case strings.Trim(u.Path, "/") != "":
		errs = append(errs, fmt.Errorf("gateway.upstream is the provider's origin, %s://%s: put %s in the application's base URL", u.Scheme, u.Host, u.Path))
	}
	if g.PrincipalHeader != "" && !httpguts.ValidHeaderFieldName(g.PrincipalHeader) {
		errs = append(errs, fmt.Errorf("gateway.principal_header is %q, which is no header's name", g.PrincipalHeader))
	}
	for _, pair := range g.AttributeHeaders {
		if name, header, _ := strings.Cut(pair, "="); name == "" || !httpguts.ValidHeaderFieldName(header) {
			errs = append(errs, fmt.Errorf("gateway.attribute_headers has %q, but each looks like tenant=X-Tenant", pair))
		}
	}
	return errors.Join(errs...)
}
