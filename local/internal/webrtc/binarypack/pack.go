package binarypack

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"math"
)

// Pack encodes a JSON text. Numbers become what JSON.parse would make of them.
func Pack(text []byte) ([]byte, error) {
	if !json.Valid(text) {
		return nil, errors.New("the message is not JSON")
	}
	packed, err := appendValue(nil, json.NewDecoder(bytes.NewReader(text)), 0)
	if len(packed) > MessageBytesMax {
		return nil, errTooLarge
	}
	return packed, err
}

func appendValue(out []byte, tokens *json.Decoder, depth int) ([]byte, error) {
	token, err := tokens.Token()
	if err != nil {
		return nil, err
	}
	switch value := token.(type) {
	case json.Delim:
		return appendContainer(out, tokens, value, depth+1)
	case string:
		return appendString(out, value), nil
	case float64:
		return appendNumber(out, value), nil
	case bool:
		if value {
			return append(out, tagTrue), nil
		}
		return append(out, tagFalse), nil
	}
	return append(out, tagNull), nil
}

func appendContainer(out []byte, tokens *json.Decoder, opening json.Delim, depth int) (_ []byte, err error) {
	if depth > depthMax {
		return nil, errTooDeep
	}
	var contents []byte
	count := 0
	for ; tokens.More(); count++ {
		if contents, err = appendValue(contents, tokens, depth); err != nil {
			return nil, err
		}
	}
	if opening == '{' {
		out = typeMap.appendHeader(out, count/2)
	} else {
		out = typeArray.appendHeader(out, count)
	}
	_, err = tokens.Token() // The closing bracket.
	return append(out, contents...), err
}

func appendString(out []byte, text string) []byte {
	return append(typeString.appendHeader(out, len(text)), text...)
}

func (s sizedType) appendHeader(out []byte, length int) []byte {
	switch {
	case length <= shortMax:
		return append(out, s.short+byte(length))
	case length <= math.MaxUint16:
		return binary.BigEndian.AppendUint16(append(out, s.long), uint16(length))
	}
	return binary.BigEndian.AppendUint32(append(out, s.long+1), uint32(length))
}

// appendNumber avoids two encodings that PeerJS's decoder misreads: zero as a float, and a negative 64-bit
// integer.
func appendNumber(out []byte, number float64) []byte {
	switch {
	case number != math.Trunc(number) || number < math.MinInt32 || number > math.MaxInt32:
		return binary.BigEndian.AppendUint64(append(out, tagFloat64), math.Float64bits(number))
	case number >= fixintMin && number <= math.MaxInt8:
		return append(out, byte(int8(number)))
	}
	return binary.BigEndian.AppendUint32(append(out, tagInt32), uint32(int32(number)))
}
