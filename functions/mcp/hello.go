package mcp

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/tabwire/tabwire/shared/auth/access"
	"github.com/tabwire/tabwire/shared/base/redact"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/mcp/server"
)

// step names an operation as a caller would call it.
type step struct {
	Tool    string `json:"tool"`
	Command string `json:"command,omitempty"`
}

type gatedStep struct {
	step
	Reason string `json:"reason"`
}

type suggestion struct {
	Chain []step `json:"chain"`
	// Confidence is the share of the intent's words that the last step's name and description contain.
	Confidence float64  `json:"confidence"`
	Matched    []string `json:"matched"`
}

// candidate is a chain that could be suggested, and the text by which its last step is found.
type candidate struct {
	chain             []step
	name, description string
}

func hello(c *call) (server.ToolResult, error) {
	reply := struct {
		Gateway    wire.Gateway   `json:"gateway"`
		Phases     []string       `json:"phases"`
		Subject    access.Subject `json:"subject"`
		Scopes     []access.Scope `json:"scopes"`
		Commands   []step         `json:"commands"`
		Gated      []gatedStep    `json:"gated"`
		Suggestion *suggestion    `json:"suggestion,omitempty"`
	}{Gateway: c.identity(), Phases: c.Config.Gateway.Phases, Subject: c.who.Subject, Scopes: c.who.Scopes, Gated: []gatedStep{}}

	var candidates []candidate
	for _, op := range c.table {
		own := step{op.tool, op.command}
		if err := c.gate(op); err != nil {
			reply.Gated = append(reply.Gated, gatedStep{own, err.Error()})
			continue
		}
		reply.Commands = append(reply.Commands, own)
		candidates = append(candidates, candidate{append(c.before(op), own), strings.TrimPrefix(op.name(), serverPrefix), op.summary})
	}
	if intent := c.text("intent"); intent != "" {
		offers, err := c.listedOffers(c.ctx)
		if err != nil {
			return server.ToolResult{}, err
		}
		for _, o := range offers {
			candidates = append(candidates, candidate{[]step{{Tool: o.publicName}}, o.name, o.tabs[0].tool.Description})
		}
		reply.Suggestion = suggest(intent, candidates)
	}
	return jsonResult(reply), nil
}

// before is the step that usually comes first, if the caller may take it.
func (g *gateway) before(op operation) []step {
	for _, first := range g.table {
		if first.name() == op.after && g.gate(first) == nil {
			return []step{{first.tool, first.command}}
		}
	}
	return nil
}

// suggest takes the candidate that has the most words of the intent, and of those the one with most in its name.
func suggest(intent string, candidates []candidate) *suggestion {
	wanted := wordsOf(intent)
	best, bestInName := &suggestion{Chain: []step{}, Matched: []string{}}, 0
	for _, c := range candidates {
		matched, inName := among(wanted, wordsOf(c.name+" "+c.description)), len(among(wanted, wordsOf(c.name)))
		if len(matched) > len(best.Matched) || (len(matched) == len(best.Matched) && inName > bestInName) {
			best, bestInName = &suggestion{c.chain, math.Round(100*float64(len(matched))/float64(len(wanted))) / 100, matched}, inName
		}
	}
	return best
}

func among(wanted, words []string) []string {
	return slices.DeleteFunc(slices.Clone(wanted), func(word string) bool { return !slices.Contains(words, word) })
}

var (
	word   = regexp.MustCompile(`\p{Lu}+\p{Ll}*|[\p{L}\p{N}][\p{Ll}\p{Lo}\p{N}]*`) // Also splits camelCase.
	filler = strings.Fields("a an and are by can do for from how i in is it its me my of on or please s that the this to want what which with you your")
)

// wordsOf returns the different words that carry meaning in the start of a text, in the singular.
func wordsOf(text string) []string {
	var words []string
	for _, w := range word.FindAllString(redact.Cut(text, 1000), -1) {
		if w = strings.ToLower(w); !slices.Contains(filler, w) {
			words = append(words, strings.TrimSuffix(w, "s"))
		}
	}
	slices.Sort(words)
	return slices.Compact(words)
}
