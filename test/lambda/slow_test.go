//go:build slow

package lambda_test

import (
	"testing"
	"time"

	"github.com/tabwire/tabwire/test/rig"
)

func TestLambdaCallOutlastsTheLimitOfBufferedReplies(t *testing.T) {
	t.Parallel()
	s := rig.Lambda(t, rig.Options{})
	s.Admin().Tab(rig.TabOptions{ID: "tab", LoadID: "load", Tools: []rig.Object{{"name": "slow"}}, Handle: func(rig.Command) (any, error) {
		time.Sleep(45 * time.Second)
		return rig.Object{"result": "worth the wait"}, nil
	}})
	overREST := s.Admin().Begin(rig.CommandTo("tab", "timeoutMs", 120_000))
	s.Admin().RPC("tools/call", rig.Object{"name": "shadowclaw_client_slow"}).Want(200, "worth the wait")
	rig.AwaitReply(t, overREST).Want(200, "worth the wait")
}
