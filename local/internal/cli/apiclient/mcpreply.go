package apiclient

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"strings"

	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/mcp/server"
)

// replyBytesMax is well above the largest message that a server takes from a tab.
const replyBytesMax = 64 << 20

// SessionGone is the refusal of a session that the server does not know.
var SessionGone = fault.Kind{Code: "session_gone", Status: http.StatusNotFound}

// read takes a reply of /mcp, which is JSON, an event stream or nothing.
func (d *delivery) read(reply *http.Response, body io.Reader) error {
	status := reply.StatusCode
	d.reply = MCPReply{Session: reply.Header.Get(server.SessionHeader)}
	switch {
	case status == http.StatusAccepted || status == http.StatusNoContent:
		return nil
	case status == http.StatusNotFound && d.request.header.Get(server.SessionHeader) != "":
		return SessionGone.New("%s does not know the MCP session", d.client.URL())
	case status == http.StatusOK && strings.HasPrefix(reply.Header.Get("Content-Type"), "text/event-stream"):
		return d.readEvents(body)
	}
	content, err := io.ReadAll(io.LimitReader(body, replyBytesMax))
	switch {
	case err != nil:
		return err
	case status != http.StatusUnauthorized && status < http.StatusInternalServerError && d.take(content):
		return nil
	case status/100 == 2:
		return d.client.foreign(status)
	}
	return d.client.refusal(reply, content)
}

// readEvents reads up to the response. A stream that ends without one is broken.
func (d *delivery) readEvents(body io.Reader) error {
	lines := bufio.NewScanner(body)
	lines.Buffer(nil, replyBytesMax)
	var data []byte
	for lines.Scan() {
		if value, ok := bytes.CutPrefix(lines.Bytes(), []byte("data:")); ok && len(data) < replyBytesMax {
			data = append(append(data, value...), '\n')
		} else if len(lines.Bytes()) == 0 {
			if d.take(data) {
				return nil
			}
			data = nil
		}
	}
	return cmp.Or(lines.Err(), io.ErrUnexpectedEOF)
}

// take passes on a JSON-RPC message, and reports whether it was the response.
func (d *delivery) take(content []byte) bool {
	var message struct {
		JSONRPC string `json:"jsonrpc"`
		Method  string `json:"method"`
	}
	if json.Unmarshal(content, &message) != nil || message.JSONRPC != "2.0" {
		return false
	}
	d.gateway.reached.Store(true)
	if message.Method == "" {
		d.reply.Response = content
	} else if d.message.OnEvent != nil {
		d.message.OnEvent(content)
	}
	return message.Method == ""
}
