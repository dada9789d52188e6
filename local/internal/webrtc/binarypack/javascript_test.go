package binarypack

import (
	"bytes"
	"cmp"
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"reflect"
	"strconv"
	"testing"

	"github.com/tabwire/tabwire/local/testenv"
	"github.com/tabwire/tabwire/shared/base/wire"
)

// boundaries are where a length needs another byte or tag.
var boundaries = []int{0, 1 << 4, 1 << 8, 1 << 16}

type generator struct{ *rand.Rand }

func (g generator) text(length int) string {
	alphabet := []rune("ab \"\\\n\x00<é\u2028世😀")
	runes := make([]rune, length)
	for i := range runes {
		runes[i] = alphabet[g.IntN(len(alphabet))]
	}
	return string(runes)
}

func (g generator) value(depth int) any {
	switch kind := g.IntN(8); {
	case kind == 0:
		return []any{nil, true, false}[g.IntN(3)]
	case kind == 1:
		return math.Ldexp(float64(1-2*g.IntN(2)), g.IntN(53)) + float64(g.IntN(3)-1)
	case kind == 2:
		return math.Ldexp(g.NormFloat64(), g.IntN(240)-200)
	case kind < 6 || depth == 0:
		return g.text(g.IntN(20))
	case kind == 6:
		array := make([]any, g.IntN(20))
		for i := range array {
			array[i] = g.value(depth - 1)
		}
		return array
	}
	object := map[string]any{}
	for range g.IntN(20) {
		object[g.text(g.IntN(8))] = g.value(depth - 1)
	}
	return object
}

func generatedValues() []any {
	g := generator{rand.New(rand.NewPCG(1, 2))}
	var values []any
	for range 1000 {
		values = append(values, g.value(3))
	}
	for _, boundary := range boundaries {
		for length := max(0, boundary-1); length <= boundary; length++ {
			object := map[string]any{}
			for i := range length {
				object[strconv.Itoa(i)] = nil
			}
			values = append(values, string(bytes.Repeat([]byte("x"), length)), make([]any, length), object)
		}
	}
	return values
}

func TestAgreesWithJavaScript(t *testing.T) {
	node, err := exec.LookPath(cmp.Or(os.Getenv("TABWIRE_TEST_NODE"), "node"))
	if _, absent := os.Stat("../../../../node_modules/peerjs-js-binarypack"); err != nil || absent != nil {
		testenv.Missing(t, "Node.js and peerjs-js-binarypack", "install Node.js, and run npm ci")
	}
	type forms struct {
		Value  any    `json:"value"`
		Packed []byte `json:"packed"`
	}
	var ours, theirs []forms
	for _, value := range generatedValues() {
		packed, err := Pack(wire.Encode(value))
		if err != nil {
			t.Fatal(err)
		}
		ours = append(ours, forms{value, packed})
	}
	command := exec.Command(node, "testdata/codec.mjs")
	command.Stdin, command.Stderr = bytes.NewReader(wire.Encode(ours)), t.Output()
	output, err := command.Output()
	if err = cmp.Or(err, json.Unmarshal(output, &theirs)); err != nil || len(theirs) != len(ours) {
		t.Fatalf("JavaScript gave %d answers for %d values: %v", len(theirs), len(ours), err)
	}
	for i, want := range ours {
		if !reflect.DeepEqual(theirs[i].Value, want.Value) {
			t.Fatalf("JavaScript read %.300s as %.300s", wire.Encode(want.Value), wire.Encode(theirs[i].Value))
		}
		var got any
		text, err := Unpack(theirs[i].Packed)
		if err != nil || json.Unmarshal(text, &got) != nil || !reflect.DeepEqual(got, want.Value) {
			t.Fatalf("JavaScript's %.300s was read as %.300s (%v)", wire.Encode(want.Value), text, err)
		}
	}
}
