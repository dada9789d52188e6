// Package memo owns remembering what some text parses to, within a bound on memory.
package memo

import "sync"

// Parser is a function whose results are kept, and so must never be changed.
type Parser[V any] struct {
	parse    func([]byte) V
	bytesMax int

	mu     sync.Mutex // guards the fields below
	values map[string]V
	bytes  int
}

// New starts afresh whenever it has seen bytesMax of different texts.
func New[V any](bytesMax int, parse func([]byte) V) *Parser[V] {
	return &Parser[V]{parse: parse, bytesMax: bytesMax, values: map[string]V{}}
}

// Parse returns what the text parses to.
func (p *Parser[V]) Parse(text []byte) V {
	p.mu.Lock()
	value, found := p.values[string(text)]
	p.mu.Unlock()
	if found {
		return value
	}
	value = p.parse(text)

	p.mu.Lock()
	defer p.mu.Unlock()
	if p.bytes += len(text); p.bytes > p.bytesMax {
		p.values, p.bytes = map[string]V{}, len(text)
	}
	p.values[string(text)] = value
	return value
}
