package binarypack

import (
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/tabwire/tabwire/shared/base/wire"
)

var errCutShort = errors.New("the message is cut short")

// Unpack decodes one value to JSON. Bytes become a base64 string. NaN and the infinities become null.
func Unpack(packed []byte) ([]byte, error) {
	if len(packed) > MessageBytesMax {
		return nil, errTooLarge
	}
	u := unpacker{in: packed}
	u.value(0)
	if len(u.in) > 0 {
		u.fail(errors.New("the message goes on after its value"))
	}
	if u.err != nil {
		return nil, u.err
	}
	return u.out, nil
}

// unpacker consumes BinaryPack from in and appends JSON to out. It keeps its first error, and reads nothing
// after that.
type unpacker struct {
	in, out []byte
	err     error
}

func (u *unpacker) fail(err error) {
	if u.err == nil {
		u.err = err
		u.in = nil
	}
}

func (u *unpacker) take(count uint64) []byte {
	if count > uint64(len(u.in)) {
		u.fail(errCutShort)
		return nil
	}
	taken := u.in[:count]
	u.in = u.in[count:]
	return taken
}

// unsigned reads a big-endian integer of size bytes.
func (u *unpacker) unsigned(size uint64) (number uint64) {
	for _, b := range u.take(size) {
		number = number<<8 | uint64(b)
	}
	return number
}

// length returns the length that a tag of type s holds, or reads the length that follows it.
func (u *unpacker) length(s sizedType, tag byte) uint64 {
	if tag < s.long {
		return uint64(tag - s.short)
	}
	return u.unsigned(2 << (tag - s.long))
}

func (u *unpacker) value(depth int) {
	tag := byte(u.unsigned(1))
	switch {
	case int8(tag) >= fixintMin:
		u.out = strconv.AppendInt(u.out, int64(int8(tag)), 10)
	case typeString.has(tag):
		u.out = append(u.out, wire.Encode(string(u.take(u.length(typeString, tag))))...)
	case typeBytes.has(tag):
		u.out = append(u.out, wire.Encode(u.take(u.length(typeBytes, tag)))...)
	case typeArray.has(tag):
		u.container("[]", u.length(typeArray, tag), depth+1, u.value)
	case typeMap.has(tag):
		u.container("{}", u.length(typeMap, tag), depth+1, u.member)
	case tag == tagNull || tag == tagUndefined:
		u.out = append(u.out, "null"...)
	case tag == tagFalse || tag == tagTrue:
		u.out = strconv.AppendBool(u.out, tag == tagTrue)
	case tag == tagFloat32:
		u.float(float64(math.Float32frombits(uint32(u.unsigned(4)))))
	case tag == tagFloat64:
		u.float(math.Float64frombits(u.unsigned(8)))
	case tag >= tagUint8 && tag <= tagUint64:
		u.out = strconv.AppendUint(u.out, u.unsigned(1<<(tag-tagUint8)), 10)
	case tag >= tagInt8 && tag <= tagInt64:
		size := uint64(1) << (tag - tagInt8)
		shift := 64 - 8*size // Shifting left and then right extends the sign.
		u.out = strconv.AppendInt(u.out, int64(u.unsigned(size)<<shift)>>shift, 10)
	default:
		u.fail(fmt.Errorf("the message has the unknown tag %#x", tag))
	}
}

func (u *unpacker) float(number float64) {
	if math.IsNaN(number) || math.IsInf(number, 0) {
		u.out = append(u.out, "null"...)
		return
	}
	u.out = append(u.out, wire.Encode(number)...)
}

func (u *unpacker) container(brackets string, count uint64, depth int, element func(depth int)) {
	if depth > depthMax {
		u.fail(errTooDeep)
	}
	u.out = append(u.out, brackets[0])
	for i := uint64(0); i < count && u.err == nil; i++ {
		if i > 0 {
			u.out = append(u.out, ',')
		}
		element(depth)
	}
	u.out = append(u.out, brackets[1])
}

// member decodes one key and value of a map.
func (u *unpacker) member(depth int) {
	if len(u.in) > 0 && !typeString.has(u.in[0]) {
		u.fail(errors.New("the message has a key that is not a string"))
	}
	u.value(depth)
	u.out = append(u.out, ':')
	u.value(depth)
}
