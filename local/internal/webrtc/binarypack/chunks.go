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

// Split returns the frames that carry a packed message. number, from 1, tells it from the sender's others.
func Split(packed []byte, number int) [][]byte {
	if len(packed) <= chunkBytes {
		return [][]byte{packed}
	}
	pieces := slices.Collect(slices.Chunk(packed, chunkBytes))
	frames := make([][]byte, len(pieces))
	for i, piece := range pieces {
		frame := typeMap.appendHead(nil, 4)
		frame = appendNumber(appendString(frame, "__peerData"), float64(number))
		frame = appendNumber(appendString(frame, "n"), float64(i))
		frame = appendNumber(appendString(frame, "total"), float64(len(pieces)))
		frames[i] = append(typeBytes.appendHead(appendString(frame, "data"), len(piece)), piece...)
	}
	return frames
}

type chunk struct {
	Message int64  `json:"__peerData"`
	Index   int    `json:"n"`
	Total   int    `json:"total"`
	Data    []byte `json:"data"`
}

type unfinished struct {
	pieces  [][]byte
	missing int
}

// Joiner turns one sender's frames back into messages. Its zero value is ready, and it is of no use after an error.
type Joiner struct {
	messages map[int64]*unfinished
	held     int // bytes, in all of them
}

// Add returns the JSON of the message that a frame completes, if any. The error is [io.EOF] if the sender says goodbye.
func (j *Joiner) Add(frame []byte) ([]byte, error) {
	text, err := Unpack(frame)
	if err != nil {
		return nil, err
	}
	var marked struct {
		Mark json.RawMessage `json:"__peerData"`
	}
	if json.Unmarshal(text, &marked) != nil || wire.Absent(marked.Mark) {
		return text, nil //nolint:nilerr // What is no object is no chunk.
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
	if j.held += len(c.Data); c.Total > chunksMax || j.held > MessageBytesMax {
		return nil, errTooLarge
	}
	m := j.messages[c.Message]
	if m == nil {
		if len(j.messages) == unfinishedMax {
			return nil, fmt.Errorf("over %d messages are unfinished", unfinishedMax)
		}
		if j.messages == nil {
			j.messages = map[int64]*unfinished{}
		}
		m = &unfinished{make([][]byte, c.Total), c.Total}
		j.messages[c.Message] = m
	}
	if c.Total != len(m.pieces) || m.pieces[c.Index] != nil {
		return nil, errors.New("a chunk contradicts an earlier one")
	}
	m.pieces[c.Index] = c.Data
	if m.missing--; m.missing > 0 {
		return nil, nil
	}
	packed := bytes.Join(m.pieces, nil)
	delete(j.messages, c.Message)
	j.held -= len(packed)
	return Unpack(packed)
}
