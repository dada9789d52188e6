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

type helloArguments struct {
	Intent string `json:"intent,omitempty" jsonschema_description:"What you want to do, in a few words."`
}

type helloReply struct {
	Gateway    wire.Gateway   `json:"gateway"`
	Phases     []string       `json:"phases"`
	Subject    access.Subject `json:"subject"`
	Scopes     []access.Scope `json:"scopes"`
	Commands   []step         `json:"commands"`
	Gated      []gatedStep    `json:"gated"`
	Suggestion *suggestion    `json:"suggestion,omitempty"`
}

func hello(c *call, in helloArguments) (server.ToolResult, error) {
	reply := helloReply{
		Gateway: c.identity(), Phases: c.Config.Gateway.Phases, Subject: c.who.Subject, Scopes: c.who.Scopes,
		Gated: []gatedStep{},
	}
	var candidates []candidate
	for _, op := range c.table.operations {
		own := step{op.tool, op.command}
		if err := c.authorize(op); err != nil {
			reply.Gated = append(reply.Gated, gatedStep{own, err.Error()})
			continue
		}
		reply.Commands = append(reply.Commands, own)
		name := strings.TrimPrefix(op.name(), serverPrefix)
		candidates = append(candidates, candidate{append(c.before(op), own), name, op.summary})
	}
	if in.Intent == "" {
		return jsonResult(reply), nil
	}

	tabTools, err := c.listableTabTools(c.ctx)
	if err != nil {
		return server.ToolResult{}, err
	}
	for _, tool := range tabTools {
		candidates = append(candidates, candidate{[]step{{Tool: tool.publicName}}, tool.Name, tool.Description})
	}
	reply.Suggestion = suggest(in.Intent, candidates)
	return jsonResult(reply), nil
}

// before is the step that usually comes first, if the caller may take it.
func (g *gateway) before(op operation) []step {
	for _, first := range g.table.operations {
		if first.name() == op.after && g.authorize(first) == nil {
			return []step{{first.tool, first.command}}
		}
	}
	return nil
}

// suggest takes the candidate that has the most words of the intent. A tie goes to the one with most in its name.
func suggest(intent string, candidates []candidate) *suggestion {
	wanted := wordsOf(intent)
	best := &suggestion{Chain: []step{}, Matched: []string{}}
	bestInName := 0
	for _, c := range candidates {
		matched := common(wanted, wordsOf(c.name+" "+c.description))
		inName := len(common(wanted, wordsOf(c.name)))
		if len(matched) > len(best.Matched) || (len(matched) == len(best.Matched) && inName > bestInName) {
			percent := math.Round(100 * float64(len(matched)) / float64(len(wanted)))
			best = &suggestion{Chain: c.chain, Confidence: percent / 100, Matched: matched}
			bestInName = inName
		}
	}
	return best
}

// common returns the wanted words that are among some others.
func common(wanted, words []string) []string {
	return slices.DeleteFunc(slices.Clone(wanted), func(word string) bool { return !slices.Contains(words, word) })
}

var (
	// wordPattern also splits camelCase.
	wordPattern = regexp.MustCompile(`\p{Lu}+\p{Ll}*|[\p{L}\p{N}][\p{Ll}\p{Lo}\p{N}]*`)
	stopWords   = strings.Fields("a an and are by can do for from how i in is it its me my of on or please s " +
		"that the this to want what which with you your")
)

// wordsOf returns the different words in the start of a text, in the singular and without stop words.
func wordsOf(text string) []string {
	var words []string
	for _, word := range wordPattern.FindAllString(redact.Cut(text, 1000), -1) {
		word = strings.ToLower(word)
		if !slices.Contains(stopWords, word) {
			words = append(words, strings.TrimSuffix(word, "s"))
		}
	}
	slices.Sort(words)
	return slices.Compact(words)
}
