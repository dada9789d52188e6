package binarypack

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/tabwire/tabwire/shared/base/wire"
)

const (
	chunkBytes    = 16300
	chunksMax     = MessageBytesMax/chunkBytes + 1
	unfinishedMax = 8
)

// Split returns the frames that carry a packed message. The sender gives each of its messages a different
// number, starting at 1.
func Split(packed []byte, number int) [][]byte {
	if len(packed) <= chunkBytes {
		return [][]byte{packed}
	}
	pieces := slices.Collect(slices.Chunk(packed, chunkBytes))
	frames := make([][]byte, len(pieces))
	for i, piece := range pieces {
		frame := typeMap.appendHeader(nil, 4)
		frame = appendNumber(appendString(frame, "__peerData"), float64(number))
		frame = appendNumber(appendString(frame, "n"), float64(i))
		frame = appendNumber(appendString(frame, "total"), float64(len(pieces)))
		frame = typeBytes.appendHeader(appendString(frame, "data"), len(piece))
		frames[i] = append(frame, piece...)
	}
	return frames
}

type chunk struct {
	Message int64  `json:"__peerData"`
	Index   int    `json:"n"`
	Total   int    `json:"total"`
	Data    []byte `json:"data"`
}

type partialMessage struct {
	pieces  [][]byte
	missing int
}

// Joiner reassembles one sender's frames into messages. Its zero value is ready to use. It must not be used
// again after it has returned an error.
type Joiner struct {
	messages map[int64]*partialMessage
	buffered int // The total bytes in messages.
}

// Add returns the JSON of the message that frame completes, or nil if more frames are needed. It returns
// [io.EOF] for the frame with which PeerJS closes a connection.
func (j *Joiner) Add(frame []byte) ([]byte, error) {
	text, err := Unpack(frame)
	if err != nil {
		return nil, err
	}
	var marked struct {
		Mark json.RawMessage `json:"__peerData"`
	}
	if json.Unmarshal(text, &marked) != nil || wire.Absent(marked.Mark) {
		return text, nil //nolint:nilerr // A value that is not an object cannot be a chunk.
	}
	if string(marked.Mark) == `{"type":"close"}` {
		return nil, io.EOF
	}
	var c chunk
	if json.Unmarshal(text, &c) != nil || c.Index < 0 || c.Index >= c.Total || len(c.Data) == 0 {
		return nil, errors.New("a chunk is malformed")
	}
	return j.add(c)
}

func (j *Joiner) add(c chunk) ([]byte, error) {
	j.buffered += len(c.Data)
	if c.Total > chunksMax || j.buffered > MessageBytesMax {
		return nil, errTooLarge
	}
	m := j.messages[c.Message]
	if m == nil {
		if len(j.messages) == unfinishedMax {
			return nil, fmt.Errorf("over %d messages are unfinished", unfinishedMax)
		}
		if j.messages == nil {
			j.messages = map[int64]*partialMessage{}
		}
		m = &partialMessage{pieces: make([][]byte, c.Total), missing: c.Total}
		j.messages[c.Message] = m
	}
	if c.Total != len(m.pieces) || m.pieces[c.Index] != nil {
		return nil, errors.New("a chunk contradicts an earlier one")
	}
	m.pieces[c.Index] = c.Data
	m.missing--
	if m.missing > 0 {
		return nil, nil
	}
	packed := bytes.Join(m.pieces, nil)
	delete(j.messages, c.Message)
	j.buffered -= len(packed)
	return Unpack(packed)
}
