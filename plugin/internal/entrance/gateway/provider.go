package gateway

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/entrance"
	"github.com/groundwall/groundwall/plugin/internal/entrance/gateway/dialect"
	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/wire"
	"github.com/groundwall/groundwall/plugin/internal/ground/semantic"
)

// body returns the request's body, decompressed.
func (x *exchange) body() ([]byte, error) {
	r := x.request
	zipped, err := entrance.Gzipped(r.Header)
	if err != nil {
		return nil, err
	}
	if zipped {
		plain := http.Request{}
		if plain.Body, err = gzip.NewReader(r.Body); err != nil {
			return nil, refuse(http.StatusBadRequest, fmt.Errorf("the body is not gzip, as its header says: %w", err))
		}
		r = &plain
	}
	body, err := entrance.ReadBody(r, x.config.MaxMessageBytes)
	if errors.Is(err, entrance.ErrTooLarge) {
		return nil, x.tooLarge()
	} else if err != nil {
		return nil, refuse(http.StatusBadRequest, err)
	}
	return body, nil
}

// send puts the application's request to the provider, with this body.
func (x *exchange) send(ctx context.Context, body []byte) (*http.Response, error) {
	target := *x.request.URL
	target.Scheme, target.Host, target.User = x.upstream.Scheme, x.upstream.Host, nil
	r, err := http.NewRequestWithContext(ctx, x.request.Method, target.String(), bytes.NewReader(body))
	if err != nil {
		return nil, refuse(http.StatusBadRequest, errors.New("the request's path cannot be sent on"))
	}
	r.Header = entrance.EndToEnd(x.request.Header, append(ownHeaders(x.config), "Content-Encoding", "X-Http-Method-Override")...)
	r.Header.Set("Accept-Encoding", "identity")
	transport := x.next
	if x.next = x.direct; x.asked {
		r.Header.Del("Idempotency-Key") // this is another question
	}
	x.asked = true

	response, err := transport.RoundTrip(r)
	if located, ok := errors.AsType[*url.Error](err); ok {
		err = located.Err // the query may hold a key
	}
	if err != nil {
		return nil, refuse(http.StatusBadGateway, fmt.Errorf("the provider cannot be reached: %w", err))
	}
	if response.StatusCode/100 == 3 {
		_ = response.Body.Close()
		return nil, refuse(http.StatusBadGateway, fmt.Errorf("the provider answers %d, a redirect that would lead past the gateway: check gateway.upstream", response.StatusCode))
	}
	return response, nil
}

// provider is where the judge is asked about this request, unless it has an endpoint of its own.
func (x *exchange) provider(api dialect.API, model string) semantic.Provider {
	base := url.URL{Scheme: x.upstream.Scheme, Host: x.upstream.Host, RawQuery: x.request.URL.RawQuery}
	base.Path = strings.TrimSuffix(strings.TrimSuffix(x.request.URL.Path, "/"), suffixes[api])
	p := semantic.Provider{URL: base.String(), Anthropic: api == dialect.Anthropic, Header: http.Header{}, Model: model}
	for _, name := range append([]string{"Anthropic-Version"}, credentialHeaders...) {
		if values := x.request.Header.Values(name); values != nil {
			p.Header[name] = values
		}
	}
	return p
}

// pass forwards a request that is no conversation.
func (x *exchange) pass(ctx context.Context) error {
	body, err := x.body()
	if err != nil {
		return err
	}
	response, err := x.send(ctx, body)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	x.out.relay(response)
	return nil
}

// errAnswered means that the application has had the provider's own error.
var errAnswered = errors.New("the provider's error was passed on")

// ask has the model try once. All that it writes but its calls goes on to the application.
func (x *exchange) ask(ctx context.Context, request *dialect.Request) (dialect.Try, error) {
	response, err := x.send(ctx, request.Bytes())
	if err != nil {
		return dialect.Try{}, err
	}
	defer response.Body.Close()
	if x.status = response.StatusCode; x.status/100 != 2 {
		x.out.relay(response)
		return dialect.Try{}, errAnswered
	}
	try, err := x.read(request, response)
	switch {
	case errors.Is(err, dialect.ErrFailed):
		x.out.flush()
		return try, errAnswered
	case err != nil:
		return try, refuse(http.StatusBadGateway, fmt.Errorf("the provider's reply was withheld: %w", err))
	}
	return try, nil
}

func (x *exchange) read(request *dialect.Request, response *http.Response) (dialect.Try, error) {
	stream := wire.MediaType(response.Header) == wire.TypeStream
	if x.reply == nil {
		x.reply, x.out.stream = request.NewReply(&x.out.Transcript, stream), stream
	} else if stream != x.out.stream {
		return dialect.Try{}, errors.New("only one of its tries was a stream")
	}
	x.out.header = entrance.EndToEnd(response.Header, "Content-Encoding", "Etag")
	body, err := wire.NewBody(response.Header, x.config.MaxMessageBytes)
	if err != nil {
		return dialect.Try{}, err
	}
	defer body.Close()

	// What has come is sent on whenever the provider makes us wait.
	for event, err := range body.Events(readerFunc(func(p []byte) (int, error) {
		x.out.keepUp()
		return response.Body.Read(p)
	})) {
		switch name, _ := event.Field("event"); {
		case err != nil:
			return dialect.Try{}, err
		case stream && (event.Data == nil || event.Data.Blank()):
		case event.Data.Over():
			return dialect.Try{}, x.tooLarge()
		default:
			if name == "message" { // the name of an event that has none
				name = ""
			}
			if err := x.reply.Take(name, event.Data.Bytes()); err != nil {
				return dialect.Try{}, err
			}
		}
	}
	x.out.keepUp()
	return x.reply.End()
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }
