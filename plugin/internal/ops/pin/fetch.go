// Package pin writes tool definitions into a bundle, and compares a bundle
// with what a server publishes now.
//
// [Fetch] lists a server's tools. [Compare] turns a list into a [Plan], which
// says what differs and can write it.
package pin

import (
	"context"
	"net/url"
	"path"
	"slices"

	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/upstream"
	"github.com/groundwall/groundwall/plugin/internal/registry/toollist"
)

// Fetch lists the tools of a live MCP server, or downloads a document that
// [toollist.Read] understands, such as a service's own OpenAPI.
func Fetch(ctx context.Context, e upstream.Endpoint) (*toollist.List, error) {
	if err := e.Check(); err != nil {
		return nil, err
	}
	if u, err := url.Parse(e.URL); err == nil && slices.Contains([]string{".json", ".yaml", ".yml"}, path.Ext(u.Path)) {
		return upstream.Download(ctx, e)
	}
	listing, err := upstream.ListTools(ctx, e)
	if err != nil {
		if e.URL != "" {
			if l, notDocument := upstream.Download(ctx, e); notDocument == nil {
				return l, nil
			}
		}
		return nil, err
	}
	return toollist.FromServer(listing.Name, listing.Tools), nil
}
