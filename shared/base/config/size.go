package config

import (
	"errors"
	"strconv"
	"strings"
)

// Size is a number of bytes, written as 4096, 64KB, 16MB or 1GB. A KB is 1,024 bytes.
type Size int64

var units = []struct {
	suffix string
	bytes  Size
}{{"GB", 1 << 30}, {"MB", 1 << 20}, {"KB", 1 << 10}, {"", 1}}

// UnmarshalText implements [encoding.TextUnmarshaler].
func (s *Size) UnmarshalText(text []byte) error {
	for _, unit := range units {
		digits, ok := strings.CutSuffix(strings.ToUpper(string(text)), unit.suffix)
		if count, err := strconv.ParseUint(strings.TrimSpace(digits), 10, 32); ok && err == nil {
			*s = Size(count) * unit.bytes
			return nil
		}
	}
	return errors.New("want a size such as 4096, 64KB or 16MB")
}

func (s Size) String() string {
	for _, unit := range units {
		if unit.suffix != "" && s%unit.bytes == 0 {
			return strconv.FormatInt(int64(s/unit.bytes), 10) + " " + unit.suffix
		}
	}
	return strconv.FormatInt(int64(s), 10) + " bytes"
}
