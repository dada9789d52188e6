package mcpstdio

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"sync"

	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/mcp/protocol"
)

// lineBytesMax is the server's default limit on a message.
const lineBytesMax = 16 << 20

var errLineTooLong = errors.New("the line is too long")

// readLine skips the rest of a line that is too long, so that the next is still
// read. It returns io.EOF only once every line has been returned.
func readLine(in *bufio.Reader) ([]byte, error) {
	var line []byte
	for {
		part, err := in.ReadSlice('\n')
		if len(line) <= lineBytesMax {
			line = append(line, part...)
		}
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
			continue
		case len(line) > lineBytesMax:
			return nil, errLineTooLong
		case len(line) > 0:
			return bytes.TrimSpace(line), nil
		default:
			return nil, err
		}
	}
}

// output writes whole messages, one to a line.
type output struct {
	mu     sync.Mutex
	writer io.Writer
	// failed is called when a write fails, which means that the host has gone.
	failed func(error)
}

func (o *output) send(m protocol.Message) { o.sendRaw(wire.Encode(m)) }

func (o *output) sendRaw(message json.RawMessage) {
	var line bytes.Buffer
	if json.Compact(&line, message) != nil {
		return
	}
	line.WriteByte('\n')
	o.mu.Lock()
	defer o.mu.Unlock()
	if _, err := o.writer.Write(line.Bytes()); err != nil {
		o.failed(err)
	}
}
