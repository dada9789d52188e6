package backuptoken

import (
	"encoding/json"
	"reflect"
	"testing"

	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/tabs/queue"
)

func FuzzABackupsArgumentsCarryOurTokenAlone(f *testing.F) {
	for _, seed := range []string{
		`{}`, "{ \n}", `{"token":"secret","a":1}`, `{"\u0074oken":null}`, `{"token":1,"token":2}`,
	} {
		f.Add([]byte(seed))
	}
	tokens := &Tokens{sign: func(text []byte) []byte { return text }}
	f.Fuzz(func(t *testing.T, data []byte) {
		var args json.RawMessage
		if wire.Decode(data, &args) != nil || !wire.IsObject(args) {
			return
		}
		want := wire.Tree(args).(map[string]any)
		want["token"] = tokens.tokenFor("id")
		sent := tokens.ArgsToSend(queue.Delivery{CommandID: "id", Action: wire.ActionTriggerBackup, Args: Strip(args)})
		if !json.Valid(sent) || !reflect.DeepEqual(wire.Tree(sent), want) {
			t.Errorf("%s is sent as %s", args, sent)
		}
	})
}
