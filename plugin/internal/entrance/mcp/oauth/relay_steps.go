package oauth

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/entrance"
)

const (
	returnPath = RelayPath + "return/"
	// maxStepBytes bounds the request and the response of one step.
	maxStepBytes = 1 << 20
)

// detours reports whether the browser must come back through us. It must if the
// answer names its issuer, since the client expects to be told ours. Each
// redirect of a client then has one of ours, which is registered in its place.
func (v *visit) detours() bool { return v.issuer.AuthorizationResponseIssParameterSupported }

func (v *visit) detour(redirect string) string {
	if !v.detours() {
		return redirect
	}
	return v.origin + returnPath + base64.RawURLEncoding.EncodeToString([]byte(redirect))
}

// rename puts the parameters of a step in the authorization server's terms.
func (v *visit) rename(params url.Values) url.Values {
	params.Set("resource", v.resource.Resource)
	if params.Has("redirect_uri") {
		params.Set("redirect_uri", v.detour(params.Get("redirect_uri")))
	}
	return params
}

func (v *visit) register() error {
	text, err := entrance.ReadBody(v.req, maxStepBytes)
	var metadata map[string]any
	if err != nil || json.Unmarshal(text, &metadata) != nil || metadata == nil {
		return fault{errors.New("a registration is a JSON object of at most 1 MiB")}
	}
	redirects, _ := metadata["redirect_uris"].([]any)
	detours := make([]string, len(redirects))
	for i, redirect := range redirects {
		detours[i] = v.detour(fmt.Sprint(redirect))
	}
	metadata["redirect_uris"] = detours
	if text, err = json.Marshal(metadata); err != nil {
		return err
	}
	return v.pass(v.issuer.RegistrationEndpoint, text, func(registered map[string]any) {
		if registered["redirect_uris"] != nil {
			registered["redirect_uris"] = redirects
		}
	})
}

func (v *visit) authorize() error {
	return v.sendTo(v.issuer.AuthorizationEndpoint, v.rename(v.req.URL.Query()))
}

// comeBack ends a detour. It leads only to the person's own machine or to a
// listed origin, so that no link through the proxy takes a code elsewhere.
func (v *visit) comeBack() error {
	redirect, err := base64.RawURLEncoding.DecodeString(v.req.PathValue("to"))
	to, malformed := url.Parse(string(redirect))
	if err != nil || malformed != nil || !v.detours() || !v.mayReturnTo(to) {
		return fault{errors.New("the client's redirect is not on loopback, in an application, or at an origin in proxy.origins")}
	}
	answer := v.req.URL.Query()
	if answer.Get("iss") != v.issuer.Issuer {
		return fault{errors.New("the answer is not from the server's own issuer")}
	}
	answer.Set("iss", v.self)
	return v.sendTo(to.String(), answer)
}

func (v *visit) mayReturnTo(to *url.URL) bool {
	if to.Scheme != "http" && to.Scheme != "https" {
		return to.Scheme != "" && to.Opaque == "" // such as vscode://, but not javascript:
	}
	return entrance.IsLoopback(to.Host) || v.relay.listed(to.Scheme+"://"+to.Host)
}

func (v *visit) token() error {
	text, err := entrance.ReadBody(v.req, maxStepBytes)
	form, malformed := url.ParseQuery(string(text))
	if err != nil || malformed != nil {
		return fault{errors.New("a request for a token is a form of at most 1 MiB")}
	}
	return v.pass(v.issuer.TokenEndpoint, []byte(v.rename(form).Encode()), func(map[string]any) {})
}

// sendTo redirects the browser, with params beside those that the place has.
func (v *visit) sendTo(place string, params url.Values) error {
	to, err := url.Parse(place)
	if err != nil {
		return err
	}
	to.RawQuery = strings.TrimPrefix(to.RawQuery+"&"+params.Encode(), "&")
	v.w.Header().Set("Location", to.String())
	v.w.WriteHeader(http.StatusFound)
	return nil
}

// pass posts body to an endpoint, and gives the client the answer as edit leaves it.
func (v *visit) pass(endpoint string, body []byte, edit func(map[string]any)) error {
	req, err := http.NewRequestWithContext(v.req.Context(), http.MethodPost, endpoint, bytes.NewReader(body))
	if err != nil {
		return err
	}
	req.Header = http.Header{"Accept": {"application/json"}, "Content-Type": v.req.Header["Content-Type"], "Authorization": v.req.Header["Authorization"]}
	resp, err := client.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	text, err := canon.ReadAll(resp.Body, maxStepBytes)
	var answer map[string]any
	if err != nil || canon.Unmarshal(text, &answer) != nil {
		return fmt.Errorf("the authorization server answered HTTP %d, and no JSON object", resp.StatusCode)
	}
	edit(answer)
	v.reply(resp.StatusCode, answer)
	return nil
}
