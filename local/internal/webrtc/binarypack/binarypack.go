// Package binarypack translates between JSON and BinaryPack, the encoding of
// PeerJS data connections, and cuts large messages into chunks as PeerJS does.
// BinaryPack resembles MessagePack, but tags strings and bytes differently.
package binarypack

import "fmt"

const (
	// MessageBytesMax bounds a packed message.
	MessageBytesMax = 16 << 20
	depthMax        = 256
)

var (
	errTooLarge = fmt.Errorf("the message is over %d MB", MessageBytesMax>>20)
	errTooDeep  = fmt.Errorf("the message nests over %d levels deep", depthMax)
)

// A tag from -32 to 127, read as a signed byte, is that integer.
const (
	tinyMin = -32

	tagNull      = 0xc0
	tagUndefined = 0xc1
	tagFalse     = 0xc2
	tagTrue      = 0xc3
	tagFloat32   = 0xca
	tagFloat64   = 0xcb
	tagUint8     = 0xcc // then 16, 32 and 64 bits
	tagUint64    = 0xcf
	tagInt8      = 0xd0 // likewise
	tagInt32     = 0xd2
	tagInt64     = 0xd3
)

// sized is a type whose values have a length. It is added to the short tag if
// it is up to shortMax, or else follows long in 16 bits, or long+1 in 32.
type sized struct{ short, long byte }

const shortMax = 15

var (
	typeMap    = sized{0x80, 0xde}
	typeArray  = sized{0x90, 0xdc}
	typeBytes  = sized{0xa0, 0xda}
	typeString = sized{0xb0, 0xd8}
)

func (s sized) has(tag byte) bool { return tag&^shortMax == s.short || tag&^1 == s.long }
