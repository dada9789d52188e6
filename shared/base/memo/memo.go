// Package memo caches parse results, up to a size limit.
package memo

import "sync"

// Parser wraps a parse function with a cache. Callers share the results, and so must never modify them.
type Parser[V any] struct {
	parse    func([]byte) V
	bytesMax int

	mu     sync.Mutex // guards the fields below
	values map[string]V
	bytes  int
}

// New returns a Parser that empties its cache whenever the cached texts add up to more than bytesMax.
func New[V any](bytesMax int, parse func([]byte) V) *Parser[V] {
	return &Parser[V]{parse: parse, bytesMax: bytesMax, values: map[string]V{}}
}

// Parse returns the cached result for text, or parses it and caches the result.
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
	p.bytes += len(text)
	if p.bytes > p.bytesMax {
		p.values = map[string]V{}
		p.bytes = len(text)
	}
	p.values[string(text)] = value
	return value
}
