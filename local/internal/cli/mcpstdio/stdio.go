package mcpstdio

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"sync"

	"github.com/tabwire/tabwire/shared/base/wire"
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
	// failed is told that the host can no longer hear us.
	failed func(error)
}

func (o *output) send(e envelope) {
	e.JSONRPC = "2.0"
	o.sendRaw(wire.Encode(e))
}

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

// answer gives a response the request's id, which an early refusal lacks.
func (o *output) answer(id json.RawMessage, response envelope) {
	if response.ID = id; id == nil {
		response.ID = json.RawMessage("null")
	}
	o.send(response)
}
