package wire

import (
	"bytes"
	"encoding/json"
	"strings"
)

// maxField bounds a line of an event stream that is not data. Longer ones are dropped.
const maxField = 8 << 10

// An Event is a server-sent event, a comment between events, or the whole of a
// body that is not a stream.
type Event struct {
	Fields []string // its event, id and retry lines as written, or the comment
	Data   *Frame   // nil if it has no data line
}

// Field returns the value of the named field.
func (e Event) Field(name string) (value string, ok bool) {
	for _, line := range e.Fields {
		if n, v, _ := strings.Cut(line, ":"); n == name {
			return strings.TrimPrefix(v, " "), true
		}
	}
	return "", false
}

// Append writes the event to b with m as its data. If m is nil the event keeps
// its place in the stream, by which a client resumes, and carries nothing.
func (e Event) Append(b []byte, m *Message) []byte {
	for _, line := range e.Fields {
		b = append(append(b, line...), '\n')
	}
	switch {
	case m != nil:
		b = append(append(b, "data: "...), m.Line()...)
	case e.Data != nil && e.Data.Blank():
		b = append(b, "data: \n"...)
	}
	return append(b, '\n')
}

// Event returns m as a server-sent event.
func (m *Message) Event() []byte { return Event{Fields: []string{"event: message"}}.Append(nil, m) }

// events parses an event stream that arrives in pieces of any size.
type events struct {
	limit int

	event   Event
	line    []byte // the line so far, until it turns out to be data
	inData  bool   // the rest of the line goes to event.Data
	trim    bool   // a space may follow "data:"
	afterCR bool   // a line feed may complete the last line's ending
	started bool   // past the first line, which may have a byte order mark
	out     []Event
}

func (p *events) write(b []byte) {
	for len(b) > 0 {
		if p.afterCR {
			b, p.afterCR = bytes.TrimPrefix(b, []byte("\n")), false
			continue
		}
		i := bytes.IndexAny(b, "\r\n")
		if i < 0 {
			p.extend(b)
			return
		}
		p.extend(b[:i])
		p.endLine()
		b, p.afterCR = b[i+1:], b[i] == '\r'
	}
}

func (p *events) extend(b []byte) {
	for ; !p.inData && len(b) > 0 && len(p.line) <= maxField; b = b[1:] {
		p.line = append(p.line, b[0])
		if !p.started && bytes.Equal(p.line, bom) {
			p.line, p.started = p.line[:0], true
		}
		if string(p.line) == "data:" {
			p.beginData()
		}
	}
	if p.inData && len(b) > 0 {
		if p.trim {
			b, p.trim = bytes.TrimPrefix(b, []byte(" ")), false
		}
		p.event.Data.add(b)
	}
}

func (p *events) beginData() {
	p.inData, p.trim = true, true
	if p.event.Data == nil {
		p.event.Data = &Frame{limit: p.limit}
	} else {
		p.event.Data.add([]byte("\n"))
	}
}

func (p *events) endLine() {
	line := string(p.line)
	name, _, _ := strings.Cut(line, ":")
	switch {
	case p.inData || len(line) > maxField:
	case line == "":
		p.dispatch()
	case line == "data":
		p.beginData()
	case name == "":
		// A comment keeps the connection alive, so it does not wait for an event.
		p.out = append(p.out, Event{Fields: []string{line}})
	case name == "event" || name == "id" || name == "retry":
		p.setField(name, line)
	}
	p.line, p.inData, p.started = p.line[:0], false, true
}

func (p *events) setField(name, line string) {
	for i, old := range p.event.Fields {
		if strings.HasPrefix(old, name) {
			p.event.Fields[i] = line
			return
		}
	}
	p.event.Fields = append(p.event.Fields, line)
}

func (p *events) dispatch() {
	if p.event.Fields != nil || p.event.Data != nil {
		p.out = append(p.out, p.event)
	}
	p.event = Event{}
}

// end delivers a last event that lacks its blank line, as some clients would.
// Half a message is dropped with its id, so that resuming brings it again.
func (p *events) end() {
	p.endLine()
	if data := p.event.Data; data != nil && (data.over || json.Valid(data.data)) {
		if _, err := data.FromServer(); err == nil {
			p.dispatch()
		}
	}
}
