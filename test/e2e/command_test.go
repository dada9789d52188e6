package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/tabwire/tabwire/test/rig"
)

// commandTo is the body of a command with no arguments, and any further fields.
func commandTo(clientID string, fields ...any) rig.Object {
	body := rig.Object{"clientId": clientID, "action": "read-state"}
	for i := 0; i < len(fields); i += 2 {
		body[fields[i].(string)] = fields[i+1]
	}
	return body
}

func commandPath(id string) string { return "/api/control/commands/" + id }

func awaitReply(t *testing.T, reply <-chan rig.Reply) rig.Reply {
	t.Helper()
	return rig.Receive(t, "the caller's reply", reply)
}

// wantNoCommand shows that nothing is on its way to the tab, by sending a marker after it.
func wantNoCommand(t *testing.T, admin rig.Client, tab *rig.Tab) {
	t.Helper()
	marker := admin.Command(commandTo(tab.ID, "wait", false)).Want(202).Get("commandId")
	got := tab.Next()
	if got.CommandID != marker {
		t.Fatalf("the tab got an unexpected %s: %+v", got.Type, got)
	}
	tab.Answer(got, nil)
}

func TestAnyActionPassesThroughUnchanged(t *testing.T) {
	t.Parallel()
	admin := rig.Start(t).Admin()
	tab := admin.Tab(rig.TabOptions{ID: "tab"})
	const text = `{"nul":"a\u0000b","emoji":"🛒\ud83d\uded2","big":18446744073709551615,"exact":1.10,"lines":"a\nb\r\n","html":"<&>","half":"\ud83d"}`

	for _, action := range []string{"send-message", "list-tasks", "read-state", "list-tools", "invoke-tool", "trigger-backup", "made up/🙂"} {
		reply := admin.Begin(fmt.Sprintf(`{"clientId":"tab","action":%q,"args":%s}`, action, text))
		got := tab.Next()
		want := text
		if action == "trigger-backup" {
			want = `{"token":"` + rig.Pick(string(got.Args), "token") + `",` + text[1:]
		}
		if got.Action != action || string(got.Args) != want || got.EnvelopeID == got.CommandID {
			t.Fatalf("the tab got %+v with args %s", got, got.Args)
		}
		result := fmt.Sprintf(`{"commandId":%q, "success":true, "data":%s, "extra":1}`, got.CommandID, text)
		admin.Post("/api/control/messages", `{"id":"1","type":"command:result","payload":`+result+`}`).Want(200)
		if body := awaitReply(t, reply).Want(200).Body; body != result {
			t.Fatalf("the caller got %s, want %s", body, result)
		}
		admin.Get(commandPath(got.CommandID)).Want(200, `"state":"succeeded"`, `"data":`+text)
	}
}

func TestArgsAreAlwaysAnObjectOnOneLine(t *testing.T) {
	t.Parallel()
	admin := rig.Start(t).Admin()
	admin.Tab(rig.TabOptions{ID: "tab", Handle: rig.Echo})
	for sent, want := range map[string]string{
		``: `{}`, `,"args":null`: `{}`, ",\"args\": {\r\n \"a\": [1,\n\n2]\r}": `{"a":[1,2]}`,
	} {
		if got := admin.Command(`{"clientId":"tab","action":"x"` + sent + `}`).Want(200).Get("data"); got != want {
			t.Errorf("with %q the tab got %s, want %s", sent, got, want)
		}
	}
}

func TestFailureInTheTabIsStill200(t *testing.T) {
	t.Parallel()
	admin := rig.Start(t).Admin()
	admin.Tab(rig.TabOptions{ID: "tab", Handle: func(rig.Command) (any, error) { return nil, errors.New("out of milk") }})
	id := admin.Command(commandTo("tab")).Want(200, `"success":false`, "out of milk").Get("commandId")
	admin.Get(commandPath(id)).Want(200, `"state":"failed"`, `"success":false`, "out of milk")
}

func TestUnansweredCommandIsUnknownUntilALateResult(t *testing.T) {
	t.Parallel()
	admin := rig.Start(t).Admin()
	tab := admin.Tab(rig.TabOptions{ID: "tab"})
	reply := admin.Begin(commandTo("tab", "timeoutMs", 2000))
	got := tab.Next()
	timedOut := awaitReply(t, reply).Want(500, `"code":"unknown"`, got.CommandID)
	if want := "Command read-state to client tab timed out after 2000ms"; timedOut.Get("error") != want {
		t.Errorf("error = %q, want %q", timedOut.Get("error"), want)
	}
	admin.Get(commandPath(got.CommandID)).Want(200, `"state":"unknown"`)

	tab.Answer(got, "late").Want(200)
	tab.Answer(got, "a repeat").Want(200)
	admin.Get(commandPath(got.CommandID)).Want(200, `"state":"succeeded"`, `"data":"late"`)
}

func TestNotWaitingAndFetchingLater(t *testing.T) {
	t.Parallel()
	admin := rig.Start(t).Admin()
	tab := admin.Tab(rig.TabOptions{ID: "tab"})
	id := admin.Command(commandTo("tab", "wait", false)).Want(202).Get("commandId")
	got := tab.Next()
	admin.Get(commandPath(id)+"?waitMs=50").Want(200, `"state":"delivered"`)

	fetched := make(chan rig.Reply, 1)
	go func() { fetched <- admin.Get(commandPath(id) + "?waitMs=60000") }()
	tab.Answer(got, 42)
	awaitReply(t, fetched).Want(200, `"state":"succeeded"`, `"data":42`)

	admin.Get(commandPath("nonesuch")).Want(404, "No such command")
	admin.Get(commandPath(id)+"?waitMs=soon").Want(400, "waitMs")
}

func TestIdempotencyKeyJoinsTheFirstCommand(t *testing.T) {
	t.Parallel()
	admin := rig.Start(t).Admin()
	tab := admin.Tab(rig.TabOptions{ID: "tab"})
	keyed := admin.With("Idempotency-Key", "once")
	var replies []<-chan rig.Reply
	for range 5 {
		replies = append(replies, keyed.Begin(commandTo("tab")))
	}
	got := tab.Next()
	tab.Answer(got, "only")
	for _, reply := range replies {
		awaitReply(t, reply).Want(200, got.CommandID, `"data":"only"`)
	}
	keyed.Command(commandTo("tab", "args", rig.Object{"other": 1})).Want(409, "Idempotency-Key", got.CommandID)
	wantNoCommand(t, admin, tab)

	tab.Send("client:unregister", rig.Object{"clientId": "tab"}).Want(200)
	keyed.Command(`{ "action":"read-state", "clientId":"tab", "args":{ } }`).Want(200, `"data":"only"`)
}

func TestQueueingForAnOfflineClient(t *testing.T) {
	t.Parallel()
	admin := rig.Start(t).Admin()
	admin.Tab(rig.TabOptions{ID: "tab"}).Send("client:unregister", rig.Object{"clientId": "tab"}).Want(200)
	if got := admin.Command(commandTo("tab")).Want(404).Get("error"); got != "Client not connected: tab" {
		t.Errorf("error = %q", got)
	}
	admin.Command(commandTo("never-seen", "queue", true)).Want(404, "Client not connected: never-seen")
	admin.Command(commandTo("tab", "queue", true, "timeoutMs", 86_400_001)).Want(400, "TABWIRE_MAX_TIMEOUT")

	expired := admin.Command(commandTo("tab", "queue", true, "timeoutMs", 100)).Want(500, `"code":"expired"`, "timed out after 100ms")
	admin.Get(commandPath(expired.Get("commandId"))).Want(200, `"state":"expired"`)

	queued := commandTo("tab", "queue", true, "wait", false)
	cancelled := admin.Command(queued).Want(202, `"state":"queued"`).Get("commandId")
	admin.Do("DELETE", commandPath(cancelled), nil).Want(200, `"state":"cancelled"`)
	kept := admin.Command(queued).Want(202).Get("commandId")

	tab := admin.Tab(rig.TabOptions{ID: "tab"})
	if got := tab.Next(); got.CommandID != kept {
		t.Fatalf("the tab got %s, want only %s", got.CommandID, kept)
	}
	wantNoCommand(t, admin, tab)
}

func TestBacklogLargerThanOneClaimArrivesWhole(t *testing.T) {
	t.Parallel()
	admin := rig.Start(t).Admin()
	admin.Tab(rig.TabOptions{ID: "tab"}).Send("client:unregister", rig.Object{"clientId": "tab"}).Want(200)
	args := rig.Object{"pad": strings.Repeat("x", 700_000)}
	var ids []string
	for range 5 {
		ids = append(ids, admin.Command(commandTo("tab", "queue", true, "wait", false, "args", args)).Want(202).Get("commandId"))
	}
	tab := admin.Tab(rig.TabOptions{ID: "tab"})
	for _, id := range ids {
		if got := tab.Next(); got.CommandID != id || len(got.Args) < 700_000 {
			t.Fatalf("the tab got %s with %d bytes, want %s", got.CommandID, len(got.Args), id)
		}
	}
}

func TestCancellingAfterDeliveryAsksTheTab(t *testing.T) {
	t.Parallel()
	admin := rig.Start(t).Admin()
	ours, stock := admin.Tab(rig.TabOptions{ID: "ours", LoadID: "load"}), admin.Tab(rig.TabOptions{ID: "stock"})

	reply := admin.Begin(commandTo("ours"))
	id := ours.Next().CommandID
	admin.Do("DELETE", commandPath(id), nil).Want(200, `"state":"delivered"`, `"cancelRequested":true`)
	if got := ours.Next(); got.Type != "command:cancel" || got.CommandID != id || got.Deadline == 0 {
		t.Fatalf("the tab got %+v, want a cancel", got)
	}
	ours.Send("command:result", rig.Object{"commandId": id, "success": false, "notStarted": "cancelled"}).Want(200)
	awaitReply(t, reply).Want(409, `"code":"cancelled"`)

	reply = admin.Begin(commandTo("stock"))
	got := stock.Next()
	admin.Do("DELETE", commandPath(got.CommandID), nil).Want(200, `"state":"delivered"`)
	wantNoCommand(t, admin, stock)
	stock.Answer(got, "ran anyway")
	awaitReply(t, reply).Want(200, "ran anyway")
	admin.Do("DELETE", commandPath(got.CommandID), nil).Want(200, `"state":"succeeded"`)
}

func TestLongestWaitLeavesTheCommandRunning(t *testing.T) {
	t.Parallel()
	admin := rig.Start(t, "TABWIRE_MAX_WAIT=100ms").Admin()
	tab := admin.Tab(rig.TabOptions{ID: "tab"})
	id := admin.Command(commandTo("tab")).Want(504, "TABWIRE_MAX_WAIT").Get("commandId")
	tab.Answer(tab.Next(), "done").Want(200)
	admin.Get(commandPath(id)).Want(200, `"data":"done"`)
}

func TestEachCallerGetsItsOwnResult(t *testing.T) {
	t.Parallel()
	admin := rig.Start(t).Admin()
	const tabs, calls = 3, 12
	for i := range tabs {
		admin.Tab(rig.TabOptions{ID: fmt.Sprint("tab", i), Handle: func(c rig.Command) (any, error) {
			return []any{i, c.Args}, nil
		}})
	}
	var replies []<-chan rig.Reply
	for n := range calls {
		replies = append(replies, admin.Begin(commandTo(fmt.Sprint("tab", n%tabs), "args", json.RawMessage(fmt.Sprintf(`{"n":%d}`, n)))))
	}
	for n, reply := range replies {
		awaitReply(t, reply).Want(200, fmt.Sprintf(`"data":[%d,{"n":%d}]`, n%tabs, n))
	}
}

func TestTabOnOneServerAndCallerOnAnother(t *testing.T) {
	t.Parallel()
	a := rig.Start(t)
	b := a.Another()
	if a.Token != b.Token {
		t.Fatal("the servers have different control tokens")
	}
	for _, pair := range [][2]*rig.Server{{a, b}, {b, a}} {
		tab := pair[0].Admin().Tab(rig.TabOptions{ID: fmt.Sprint("tab", pair[0].Port)})
		for _, resultTo := range pair {
			reply := pair[1].Admin().Begin(commandTo(tab.ID))
			resultTo.Admin().Message("command:result", rig.Success(tab.Next(), resultTo.URL)).Want(200)
			awaitReply(t, reply).Want(200, resultTo.URL)
		}
	}
}
