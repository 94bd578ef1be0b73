package mcp

import (
	"crypto/rand"
	"net/http"
	"strings"
	"time"

	"github.com/groundwall/groundwall/plugin/internal/entrance/mcp/wire"
)

// A client that asks for an MCP task can read no other answer. So a call that
// we answer ourselves becomes a task that has ended, whose result we keep.
const (
	maxOwnTasks   = 1024
	ownTaskMemory = time.Hour
)

type ownTask struct{ state, result wire.Object }

// asAsked returns our own result for the call m, in the form that m asks for.
func (g *Guard) asAsked(m *wire.Message, result wire.Object) wire.Object {
	if !m.Params.Has("task") || m.Stateless() {
		return result
	}
	id, now := "groundwall-"+rand.Text(), time.Now().UTC().Format(time.RFC3339)
	// Clients do not fetch the result of a task that has failed, so the model would never read why.
	state := wire.Object{}.With("taskId", id).With("status", "completed").
		With("createdAt", now).With("lastUpdatedAt", now).With("ttl", ownTaskMemory.Milliseconds())
	if parts := result.List("content"); result.True("isError") && len(parts) > 0 {
		state = state.With("statusMessage", parts[0].Text("text"))
	}
	g.ownTasks.Set(id, ownTask{state, result.With("_meta", result.Object("_meta").With(wire.MetaRelatedTask, wire.Object{}.With("taskId", id)))})
	return result.With("task", state)
}

// answerOwnTask replies to a request about such a task, and reports whether m is one.
func (x *Exchange) answerOwnTask(m *wire.Message) bool {
	if !m.IsRequest() || !strings.HasPrefix(m.Method, "tasks/") {
		return false
	}
	task, ours := x.guard.ownTasks.Get(m.Params.Text("taskId"))
	switch {
	case !ours:
	case m.Method == methodTaskResult:
		x.reply(http.StatusOK, wire.Success(m.ID, task.result))
	default:
		x.reply(http.StatusOK, wire.Success(m.ID, task.state))
	}
	return ours
}
