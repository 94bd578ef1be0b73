package gateway

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/groundwall/groundwall/plugin/internal/base/call"
	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/entrance/gateway/dialect"
	"github.com/groundwall/groundwall/plugin/internal/gate"
	"github.com/groundwall/groundwall/plugin/internal/policy/snapshot"
	"github.com/groundwall/groundwall/plugin/internal/registry"
	"github.com/groundwall/groundwall/plugin/internal/registry/toollist"
)

// MaxTools is how many functions a request may offer.
const MaxTools = 4096

// An offer is a request's list of tools, held against the pins of one snapshot.
type offer struct {
	pins   *registry.Registry
	server string
	// shown is the list for the model, if it hides some of the application's.
	shown []json.RawMessage
	hides bool
	// live has, by name, the manifest hash that the gate is told of.
	live map[string]string
	// strange are the definitions that are not pinned as they stand. kept says that the ledger has them.
	strange []map[string]any
	kept    atomic.Bool
	bytes   int
}

type offerKey struct {
	snapshot string
	api      dialect.API
	tools    [sha256.Size]byte
}

func (o *offer) size() int { return 1<<10 + 4*o.bytes }

// offerOf hides the tools that are not pinned as they stand: a changed description could steer the model.
func (g *Gateway) offerOf(ctx context.Context, snap *snapshot.Snapshot, api dialect.API, tools json.RawMessage) (*offer, error) {
	return g.offers.Load(ctx, offerKey{snap.Hash, api, sha256.Sum256(tools)}, func(context.Context) (_ *offer, err error) {
		o, count := &offer{pins: snap.Registry, server: g.config.Server, live: map[string]string{}, bytes: len(tools)}, 0
		var hidden []string
		o.shown, err = api.Tools(slices.Clone(tools), func(t dialect.Tool) bool {
			if count++; count > MaxTools {
				return false
			}
			server, name, accepted := o.compare(t)
			if accepted || t.BuiltIn || g.gate.Shadowed(snap, server, name) {
				return true
			}
			o.hides, hidden = true, append(hidden, t.Name)
			return false
		})
		if count > MaxTools {
			err = fmt.Errorf("they are over the limit of %d functions", MaxTools)
		}
		if err != nil {
			return nil, fmt.Errorf("tools: %w", err)
		}
		if o.hides {
			g.log.WarnContext(ctx, "hiding tools that are not pinned as they stand; groundwall gateway pin --check shows them",
				"tools", fmt.Sprintf("%.500q", strings.Join(hidden, ", ")))
		}
		return o, nil
	})
}

// compare notes how a tool stands to its pin.
func (o *offer) compare(t dialect.Tool) (server, name string, accepted bool) {
	written, _ := canon.ParseDocument(t.Definition)
	fields, _ := written.(map[string]any)
	definition := toollist.Definition(fields)

	server, name = registry.Split(o.id(t.Name))
	pin, _ := o.pins.Lookup(o.id(t.Name))
	if pin != nil {
		server, name = pin.Server, pin.Name
	}
	for pin != nil && !t.BuiltIn && !alike(definition, pin.Definition()) {
		pin = pin.Previous
	}
	if pin != nil {
		o.live[t.Name] = cmp.Or(o.live[t.Name], pin.ManifestHash) // a second tool of the name does not mend the first
		return server, name, true
	}
	hash, err := registry.ManifestHash(definition)
	if o.live[t.Name] = cmp.Or(hash, gate.Withdrawn); definition != nil && err == nil {
		definition = maps.Clone(definition)
		if definition["name"] = name; server != "" {
			definition["server"] = server
		}
		o.strange = append(o.strange, definition)
	}
	return server, name, false
}

// alike compares what a model's API carries of a definition. A pin that was
// made from an MCP server has more, which the model never sees.
func alike(offered, pinned map[string]any) bool {
	text := func(d map[string]any) string { s, _ := d["description"].(string); return strings.TrimSpace(s) }
	return offered != nil && text(offered) == text(pinned) && bytes.Equal(bare(offered["inputSchema"]), bare(pinned["inputSchema"]))
}

// bare returns a schema in its canonical text, without what SDKs add or drop at its top.
// Arguments are checked against the pinned schema in any case.
func bare(schema any) []byte {
	fields, _ := schema.(map[string]any)
	kept := map[string]any{}
	for key, value := range fields {
		switch text, _ := canon.Encode(value); key + "=" + string(text) {
		case `type="object"`, `properties={}`, `required=[]`, `additionalProperties=false`:
		default:
			kept[key] = value
		}
	}
	if dialect, _ := kept["$schema"].(string); strings.Contains(dialect, "://json-schema.org/") && !strings.Contains(dialect, " ") {
		delete(kept, "$schema")
	}
	text, _ := canon.Encode(kept)
	return text
}

// id returns the name under which a tool is looked up among the pins.
func (o *offer) id(name string) string {
	if server, _ := registry.Split(name); server == "" && o.server != "" {
		return o.server + "/" + name
	}
	return name
}

// request returns what the gate is asked about a call. A tool that the request does not offer counts as withdrawn.
func (o *offer) request(written dialect.Call) (r gate.Request) {
	r.Call, r.Unreadable = written.Read()
	r.Live, r.Call.Tool = cmp.Or(o.live[r.Call.Tool], gate.Withdrawn), o.id(r.Call.Tool)
	return r
}

// refusal tells the model why its call did not run. It suggests tools by the names that the model has for them.
func (o *offer) refusal(v call.Verdict) string {
	suggested := v.Suggestions
	v.Suggestions = nil
	for _, name := range slices.Sorted(maps.Keys(o.live)) {
		if pin, _ := o.pins.Lookup(o.id(name)); pin.Accepting(o.live[name]) != nil && slices.Contains(suggested, pin.ID) {
			v.Suggestions = append(v.Suggestions, name)
		}
	}
	return v.Message()
}
