package queue

import (
	"encoding/json"
	"reflect"
	"testing"

	"github.com/tabwire/tabwire/shared/base/wire"
)

func FuzzABackupsArgumentsCarryOurTokenAlone(f *testing.F) {
	for _, seed := range []string{`{}`, "{ \n}", `{"token":"secret","a":1}`, `{"\u0074oken":null}`, `{"token":1,"token":2}`} {
		f.Add([]byte(seed))
	}
	q := &Queue{sign: func(text []byte) []byte { return text }}
	f.Fuzz(func(t *testing.T, data []byte) {
		var args json.RawMessage
		if wire.Decode(data, &args) != nil || !wire.IsObject(args) {
			return
		}
		want := wire.Tree(args).(map[string]any)
		want["token"] = q.backupToken("id")
		sent := q.ArgsToSend(Delivery{CommandID: "id", Action: wire.ActionTriggerBackup, Args: withoutToken(args)})
		if !json.Valid(sent) || !reflect.DeepEqual(wire.Tree(sent), want) {
			t.Errorf("%s is sent as %s", args, sent)
		}
	})
}
