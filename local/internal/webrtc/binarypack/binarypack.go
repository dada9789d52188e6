// Package binarypack translates between JSON and BinaryPack, the encoding of
// PeerJS data connections, and cuts large messages into chunks as PeerJS does.
// BinaryPack resembles MessagePack, but tags strings and bytes differently.
package binarypack

import "fmt"

const (
	// MessageBytesMax is the largest size of a packed message.
	MessageBytesMax = 16 << 20
	depthMax        = 256
)

var (
	errTooLarge = fmt.Errorf("the message is over %d MB", MessageBytesMax>>20)
	errTooDeep  = fmt.Errorf("the message nests over %d levels deep", depthMax)
)

// Each value begins with a tag byte. A tag from -32 to 127, read as a signed byte, is itself the value.
const (
	fixintMin = -32

	tagNull      = 0xc0
	tagUndefined = 0xc1
	tagFalse     = 0xc2
	tagTrue      = 0xc3
	tagFloat32   = 0xca
	tagFloat64   = 0xcb
	tagUint8     = 0xcc // The next three tags are for 16, 32 and 64 bits.
	tagUint64    = 0xcf
	tagInt8      = 0xd0 // The next three tags are for 16, 32 and 64 bits.
	tagInt32     = 0xd2
	tagInt64     = 0xd3
)

// sizedType holds the tags of a type whose values have a length. A length up to shortMax is added to the
// short tag. A greater length follows the long tag in 16 bits, or the tag long+1 in 32 bits.
type sizedType struct{ short, long byte }

const shortMax = 15

var (
	typeMap    = sizedType{0x80, 0xde}
	typeArray  = sizedType{0x90, 0xdc}
	typeBytes  = sizedType{0xa0, 0xda}
	typeString = sizedType{0xb0, 0xd8}
)

// has reports whether tag is one of this type's tags.
func (s sizedType) has(tag byte) bool { return tag&^shortMax == s.short || tag&^1 == s.long }
