package present

import (
	"fmt"

	"github.com/tabwire/tabwire/shared/base/config"
	"github.com/tabwire/tabwire/shared/base/redact"
	"github.com/tabwire/tabwire/shared/mcp/server"
)

// Cleaner removes secrets from one result, and cuts it to the limits on text and on media.
type Cleaner struct {
	limits              config.Gateway
	secrets             []string
	textLeft, mediaLeft int
	truncated           bool
}

// NewCleaner returns a cleaner for one result, which hides these secrets as well as those that it recognizes.
func NewCleaner(limits config.Gateway, secrets []string) *Cleaner {
	return &Cleaner{limits: limits, secrets: secrets, textLeft: int(limits.MaxText), mediaLeft: int(limits.MaxMedia)}
}

// blocksMax limits the number of blocks, since empty ones count toward no other limit.
const blocksMax = 1000

// Result returns the result as it may be shown, and its size.
func (cl *Cleaner) Result(result server.ToolResult) (server.ToolResult, int) {
	var blocks []server.Content
	for i, block := range result.Content {
		if i == blocksMax {
			blocks = append(blocks, server.TextBlock(fmt.Sprintf("[truncated: over %d blocks]", blocksMax)))
			break
		}
		if result.IsError && block.Text != nil {
			block.Text = new(redact.WithoutStack(*block.Text))
		}
		clean, keep := cl.block(block)
		if keep {
			blocks = append(blocks, clean)
		}
	}
	if config.Size(len(result.StructuredContent)) > cl.limits.MaxText {
		result.StructuredContent = nil // A part of it would not be valid JSON.
		blocks = append(blocks, server.TextBlock(cl.truncationNote("structured content left out")))
	} else if result.StructuredContent != nil {
		result.StructuredContent = redact.JSON(result.StructuredContent, cl.secrets)
	}
	result.Content = blocks
	used := int(cl.limits.MaxText+cl.limits.MaxMedia) - cl.textLeft - cl.mediaLeft
	return result, used + len(result.StructuredContent)
}

// block returns a cleaned copy that has only the fields of the block's type. Once text has been truncated, keep is
// false for later blocks, unless they are media.
func (cl *Cleaner) block(b server.Content) (clean server.Content, keep bool) {
	clean = server.Content{Type: b.Type}
	switch b.Type {
	case server.TypeImage, server.TypeAudio:
		clean.Data = b.Data
		clean.MIMEType = cl.label(b.MIMEType)
		return cl.media(clean, b.Data), true
	case server.TypeResource:
		clean.Resource = &server.Contents{URI: cl.label(b.Resource.URI), MIMEType: cl.label(b.Resource.MIMEType)}
		if b.Resource.Text == nil {
			clean.Resource.Blob = b.Resource.Blob
			return cl.media(clean, *b.Resource.Blob), true
		}
		keep = !cl.truncated
		clean.Resource.Text = cl.Text(b.Resource.Text)
	case server.TypeResourceLink:
		keep = !cl.truncated
		clean.URI = cl.label(b.URI)
		clean.Name = cl.label(b.Name)
		clean.MIMEType = cl.label(b.MIMEType)
		clean.Description = *cl.Text(&b.Description)
	default:
		keep = !cl.truncated
		clean.Text = cl.Text(b.Text)
	}
	return clean, keep
}

// overlap is how many bytes are read beyond a limit, so that a secret which crosses the limit is still recognized.
const overlap = 4 << 10

// Text returns as much of a text as may be shown.
func (cl *Cleaner) Text(text *string) *string {
	if cl.truncated {
		return new("")
	}
	read := redact.Cut(*text, cl.textLeft+overlap)
	clean := redact.Text(read, cl.secrets)
	shown := redact.Cut(clean, cl.textLeft)
	if len(read) < len(*text) {
		// What was read may end in half a secret, and redaction may have moved that end to within the limit.
		shown = redact.Cut(shown, max(0, len(clean)-overlap/4))
	}
	cl.textLeft -= len(shown)
	if len(read) < len(*text) || len(shown) < len(clean) {
		cl.truncated = true
		shown += "\n" + cl.truncationNote(fmt.Sprintf("%d of %d bytes shown", len(shown), len(*text)))
	}
	return &shown
}

func (cl *Cleaner) truncationNote(what string) string {
	return fmt.Sprintf("[truncated: %s; the limit is %s (mcp_gateway_max_text)]", what, cl.limits.MaxText)
}

// label cleans a name, a URI or a media type.
func (cl *Cleaner) label(text string) string {
	const bytesMax = 2048
	clean := redact.Cut(redact.Text(redact.Cut(text, bytesMax+overlap), cl.secrets), bytesMax)
	cl.textLeft = max(0, cl.textLeft-len(clean))
	return clean
}

// media returns the whole block if it fits the limit, and otherwise a note in its place.
func (cl *Cleaner) media(block server.Content, encoded string) server.Content {
	if len(encoded) > cl.mediaLeft {
		return server.TextBlock(fmt.Sprintf(
			"[truncated: %s of %d bytes left out; the limit is %s (mcp_gateway_max_media)]",
			block.Type, len(encoded), cl.limits.MaxMedia))
	}
	cl.mediaLeft -= len(encoded)
	return block
}
