package binarypack

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/tabwire/tabwire/shared/base/wire"
)

func mustPack(t testing.TB, text string) []byte {
	t.Helper()
	packed, err := Pack([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return packed
}

func wantError(t *testing.T, err error, complaint string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), complaint) {
		t.Errorf("the error is %v, want one with %q", err, complaint)
	}
}

func TestUnpackGivesJSONForWhatItLacks(t *testing.T) {
	for packed, want := range map[string]string{
		"\xa3abc": `"YWJj"`, "\xa0": `""`, "\xc1": "null", "\xca\x7f\x80\x00\x00": "null",
		"\xca\x3f\xc0\x00\x00": "1.5",
	} {
		if got, err := Unpack([]byte(packed)); err != nil || string(got) != want {
			t.Errorf("Unpack(%q) = %s, %v; want %s", packed, got, err, want)
		}
	}
}

func TestBadMessagesAreRefused(t *testing.T) {
	for packed, complaint := range map[string]string{
		"": "cut short", "\xdd\xff\xff\xff\xff": "cut short", "\xd9\xff\xff\xff\xffa": "cut short",
		"\x01\x01": "goes on", "\xc4": "unknown tag", "\x81\x01\x01": "not a string",
		strings.Repeat("\x91", depthMax+1) + "\x01": "levels deep",
		strings.Repeat("\x01", MessageBytesMax+1):   "over 16 MB",
	} {
		_, err := Unpack([]byte(packed))
		wantError(t, err, complaint)
	}
	for text, complaint := range map[string]string{
		"{": "not JSON", "1e999": "1e999",
		strings.Repeat("[", depthMax+1) + strings.Repeat("]", depthMax+1): "levels deep",
		`"` + strings.Repeat("x", MessageBytesMax) + `"`:                  "over 16 MB",
	} {
		_, err := Pack([]byte(text))
		wantError(t, err, complaint)
	}
}

func TestChunksJoinInAnyOrder(t *testing.T) {
	first, second := `"`+strings.Repeat("é", chunkBytes)+`"`, `["`+strings.Repeat("x", chunkBytes)+`"]`
	a, b := Split(mustPack(t, first), 1), Split(mustPack(t, second), 2)
	var j Joiner
	var got []string
	for _, frame := range [][]byte{a[2], b[1], a[0], mustPack(t, "7"), b[0], a[1]} {
		message, err := j.Add(frame)
		if err != nil {
			t.Fatal(err)
		}
		if message != nil {
			got = append(got, string(message))
		}
	}
	if !slices.Equal(got, []string{"7", second, first}) || j.buffered != 0 || len(j.messages) != 0 {
		t.Errorf("joined %.10q, and still holds %d bytes of %d messages", got, j.buffered, len(j.messages))
	}
	if _, err := j.Add(mustPack(t, `{"__peerData":{"type":"close"}}`)); !errors.Is(err, io.EOF) {
		t.Errorf("a goodbye gave %v", err)
	}
}

func TestChunksAreBounded(t *testing.T) {
	one := []byte{1}
	series := func(count int, nth func(i int) chunk) (chunks []chunk) {
		for i := range count {
			chunks = append(chunks, nth(i))
		}
		return chunks
	}
	for _, test := range []struct {
		complaint string
		chunks    []chunk // Only the last is at fault.
	}{
		{"malformed", []chunk{{1, 2, 2, one}}},
		{"malformed", []chunk{{1, -1, 2, one}}},
		{"contradicts", []chunk{{1, 0, 2, one}, {1, 0, 2, one}}},
		{"contradicts", []chunk{{1, 0, 2, one}, {1, 2, 3, one}}},
		{"over 16 MB", []chunk{{1, 0, chunksMax + 1, one}}},
		{"over 16 MB", series(17, func(i int) chunk { return chunk{int64(i % 2), i, 100, make([]byte, 1<<20)} })},
		{"unfinished", series(unfinishedMax+1, func(i int) chunk { return chunk{int64(i), 0, 2, one} })},
	} {
		var j Joiner
		for i, c := range test.chunks {
			_, err := j.Add(mustPack(t, string(wire.Encode(c))))
			if i == len(test.chunks)-1 {
				wantError(t, err, test.complaint)
			} else if err != nil {
				t.Fatalf("chunk %d of the case %q: %v", i, test.complaint, err)
			}
		}
	}
}

func FuzzUnpack(f *testing.F) {
	f.Add(mustPack(f, `{"n":300,"t":1700000000000,"list":[null,true,-1.5,"é"]}`))
	f.Add(mustPack(f, `{"__peerData":1,"n":0,"total":1,"data":"AQ=="}`))
	f.Add([]byte("\x93\xda\x00\x01a\xd3\xff\xff\xff\xff\xff\xff\xff\xff\xca\x7f\xc0\x00\x00"))
	f.Fuzz(func(t *testing.T, frame []byte) {
		text, err := new(Joiner).Add(frame)
		if err != nil || text == nil {
			return
		}
		if !json.Valid(text) {
			t.Fatalf("%q is not JSON", text)
		}
		// Packing rounds large integers, once.
		packed := mustPack(t, string(text))
		again, err := Unpack(packed)
		if err != nil || !bytes.Equal(mustPack(t, string(again)), packed) {
			t.Fatalf("%s came back as %s (%v)", text, again, err)
		}
	})
}
