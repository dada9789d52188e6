package mcp

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/tabwire/tabwire/shared/auth/audit"
	"github.com/tabwire/tabwire/shared/base/config"
	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/redact"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/mcp/server"
	"github.com/tabwire/tabwire/shared/tabs/queue"
)

// send runs a command in a tab.
func (c *call) send(clientID, action string, args any) (server.ToolResult, error) {
	timeout := min(max(c.Config.Gateway.CallTimeout, c.wait()), c.Config.Timeout)
	switch {
	case c.queues && c.who.Launch != nil: // An agent must not leave calls that start long after it has ended.
		timeout = min(timeout, c.Config.Gateway.CallTimeout)
	case c.queues:
		timeout = c.Config.Timeout
	}
	command, err := c.Queue.Submit(c.ctx, queue.Request{
		CommandRequest: wire.CommandRequest{
			ClientID: clientID, Action: action, Args: wire.Encode(args), TimeoutMs: timeout.Milliseconds(), Queue: c.queues,
		},
		Caller: c.who.Key(), IdempotencyKey: c.commandKey(), Ticket: c.request.Ticket, Audit: c.record,
	})
	if err != nil {
		return server.ToolResult{}, err
	}
	defer command.Close()
	c.wake = c.Push.Wake(c.ctx, command)
	return c.follow(command, true)
}

// commandKey ties the host's idempotency key to this tool and these arguments.
func (c *call) commandKey() string {
	if c.idempotencyKey == "" {
		return ""
	}
	return fmt.Sprintf("mcp:%x", sha256.Sum256(wire.Encode([]string{c.idempotencyKey, c.request.Name, c.record.ArgumentsHash})))
}

// resume finds the command that this call has sent already, in an earlier round or before its connection broke.
func (c *call) resume(op operation) (*queue.Call, error) {
	switch {
	case c.request.State != "":
		c.asked = c.request.State
		commandID, _, _ := strings.Cut(c.asked, " ")
		return c.Queue.Join(c.ctx, c.who.Key(), commandID, true)
	case op.viaTab && c.idempotencyKey != "":
		return c.Queue.JoinKey(c.ctx, c.who.Key(), c.commandKey())
	}
	return nil, nil
}

// wait is how long the call waits for its tab before it returns a handle.
func (c *call) wait() time.Duration {
	wait, named := c.Config.Gateway.CallWait, c.request.Name
	if c.request.Name == "tabs" {
		named = c.text("tool")
	}
	if strings.TrimPrefix(named, c.Config.Gateway.ToolPrefix) == askUser {
		wait = wire.ToolTimeout(askUser)
	}
	if c.wake != "" { // It waits for a person, who may take hours.
		wait = 0
	}
	if number, given := c.arguments["waitMs"].(json.Number); given && c.request.Name == "tabs" {
		ms, _ := number.Float64()
		wait = time.Duration(min(max(ms, 0), float64(c.Config.Timeout.Milliseconds()))) * time.Millisecond
	}
	if c.Config.Platform == config.Lambda && c.request.Streams() {
		return wait // Our pings lift the limit on a silent reply.
	}
	return min(wait, c.Config.Wait)
}

// follow waits for a command, passing on the tab's progress and questions.
// own is whether the command is this call's, so that to cancel one cancels the other.
func (c *call) follow(command *queue.Call, own bool) (none server.ToolResult, err error) {
	c.record.Target, c.record.CommandID = command.ClientID, command.CommandID
	c.releaseBody()
	needsUs := func() bool {
		c.passOnProgress(command)
		return command.Question != nil || (own && command.CancelRequested)
	}
	for end := time.Now().Add(c.wait()); ; {
		err := command.WaitOr(c.ctx, min(time.Until(end), server.KeepAliveInterval), needsUs)
		switch {
		case errors.Is(err, context.Canceled) && own && c.request.Modern():
			return none, cmp.Or(command.Cancel(context.WithoutCancel(c.ctx)), err)
		case err != nil:
			return none, err
		case command.State.Ended():
			return resultOf(command.Command)
		case own && command.CancelRequested:
			return none, fault.Cancelled.New("The call was cancelled, and the tab has been asked to stop").About(command.CommandID)
		case command.Question != nil && c.ctx.Err() == nil:
			if err := c.passOnQuestion(command); err != nil {
				return none, err
			}
			end = time.Now().Add(c.wait())
		case !time.Now().Before(end) || c.ctx.Err() != nil:
			c.outcome = audit.Running
			if c.gate(relayed) != nil { // This caller has no "tabs result".
				return none, fault.StillRunning.New("Client %s did not answer in time", command.ClientID)
			}
			command.Wake = c.wake
			return handleOf(command.Command), nil
		default:
			c.request.KeepAlive()
		}
	}
}

func (c *call) passOnProgress(command *queue.Call) {
	for _, payload := range command.Progress {
		var report wire.Progress
		if json.Unmarshal(payload, &report) == nil {
			c.request.Progress(report.Progress, report.Total, redact.Text(report.Message, c.Guard.Secrets(c.ctx)))
		}
	}
}

// passOnQuestion answers "cancel" for a host that cannot ask, or does not, so that the tab is not left waiting.
func (c *call) passOnQuestion(command *queue.Call) error {
	var ask wire.Ask
	if err := json.Unmarshal(command.Question, &ask); err != nil {
		return err
	}
	person := server.Elicited{Action: "cancel"}
	if c.request.Can(server.MethodElicit) {
		secrets := c.Guard.Secrets(c.ctx)
		form := server.Form{
			Key: cmp.Or(ask.Key, fmt.Sprint("question_", ask.Seq)), Message: redact.Text(ask.Message, secrets), Schema: redact.JSON(ask.RequestedSchema, secrets),
		}
		state := fmt.Sprint(command.CommandID, " ", ask.Seq)
		if c.asked != "" && c.asked != state { // A yes to one question is no yes to the next.
			c.request.ForgetResponses()
		}
		var err error
		if person, err = c.request.Elicit(c.ctx, form, state, command.QuestionObsolete); err != nil && !errors.Is(err, server.ErrUnanswered) {
			return err
		}
	}
	return command.Reply(context.WithoutCancel(c.ctx), wire.Answer{Seq: ask.Seq, Action: person.Action, Content: person.Content})
}

func handleOf(command queue.Command) server.ToolResult {
	return jsonResult(struct {
		wire.Command
		Next string `json:"next"`
	}{command.Command, `It has not finished. Do not call it again: use the tabs tool with command "result" and this commandId.`})
}
