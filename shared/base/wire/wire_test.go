package wire

import (
	"encoding/json"
	"flag"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

func TestEnvelopeIsOneLineAndKeepsTheArguments(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		action, args := rapid.String().Draw(t, "action"), rapid.MapOf(rapid.String(), rapid.String()).Draw(t, "args")
		spaced, _ := json.MarshalIndent(args, rapid.SampledFrom([]string{"", "\r", "\t"}).Draw(t, "prefix"), " ")

		line := Execute{CommandID: "id", Action: action}.Envelope(spaced)
		var got Envelope[struct {
			Action string
			Args   map[string]string
		}]
		if err := json.Unmarshal(line, &got); err != nil || strings.ContainsAny(string(line), "\r\n") {
			t.Fatalf("%q: %v", line, err)
		}
		if diff := cmp.Diff(args, got.Payload.Args); diff != "" || got.Payload.Action != action {
			t.Fatalf("%q: %s", line, diff)
		}
	})
}

func TestIndentLeavesDeepJSONAlone(t *testing.T) {
	deep := strings.Repeat("[", 2000) + "1,2" + strings.Repeat("]", 2000)
	for raw, want := range map[string]string{`{"a":["[[",1e999]}`: "{\n  \"a\": [\n    \"[[\",\n    1e999\n  ]\n}", deep: deep} {
		if got := Indent([]byte(raw)); got != want {
			t.Errorf("%.20s became %.100s", raw, got)
		}
	}
}

func TestDecodeReadsOnPastABadField(t *testing.T) {
	var got Message
	if err := Decode([]byte(`{"type":5,"id":"1"}`), &got); got.ID != "1" || err == nil || err.Error() != "type must be a string, not number" {
		t.Errorf("got %+v, %v", got, err)
	}
}
