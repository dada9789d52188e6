package bridge

import (
	"context"
	"strings"

	"github.com/tabwire/tabwire/shared/auth/access"
	"github.com/tabwire/tabwire/shared/base/config"
	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/tabs/tools"
)

// Receive acts on a message from a tab, by any transport. Only a register has a reply.
func (b *Bridge) Receive(ctx context.Context, who access.Principal, message wire.Message) (*wire.Envelope[wire.Registered], error) {
	var handle func(context.Context, access.Principal, wire.Register) error
	var reply *wire.Envelope[wire.Registered]
	switch message.Type {
	case "":
		return nil, fault.BadRequest.New("Invalid control message payload")
	case wire.TypeResult:
		return nil, b.result(who, message)
	case wire.TypeProgress:
		return nil, b.Queue.AddProgress(ctx, who.Subject, message.Payload)
	case wire.TypeAsk:
		return nil, b.Queue.Ask(ctx, who.Subject, message.Payload)
	case wire.TypeRegister:
		handle = func(ctx context.Context, who access.Principal, tab wire.Register) error {
			registered, err := b.Register(ctx, who, tab)
			reply = wire.Reply(message.ID, wire.TypeRegistered, registered)
			return err
		}
	case wire.TypeHeartbeat:
		handle = b.heartbeat
	case wire.TypeTools:
		handle = b.pushTools
	case wire.TypeLeave:
		handle = b.leave
	case wire.TypeUnregister:
		handle = b.unregister
	default:
		return nil, nil
	}
	tab, err := TabIn(message)
	if err != nil || tab.ClientID == "" { // ShadowClaw's protocol ignores a blank id.
		return nil, err
	}
	if err := handle(ctx, who, tab); err != nil {
		return nil, err
	}
	return reply, nil
}

// TabIn parses the payload of a client:* message.
func TabIn(message wire.Message) (tab wire.Register, err error) {
	if !wire.Absent(message.Payload) {
		err = wire.Decode(message.Payload, &tab)
	}
	tab.ClientID = strings.TrimSpace(tab.ClientID)
	return tab, err
}

// Register records a client and its tools, or asks it for them.
func (b *Bridge) Register(ctx context.Context, who access.Principal, tab wire.Register) (registered wire.Registered, err error) {
	tab.ClientID = strings.TrimSpace(tab.ClientID)
	admit := func() (bool, error) {
		done, err := b.Registry.TakeTurn(ctx)
		if err != nil {
			return false, err
		}
		defer done()
		if registered, err = b.Registry.Register(ctx, who, tab); err != nil || registered.Status == wire.StatusPending {
			return false, err
		}
		// Under sam local a tab registers after every poll, and a question would end the next one.
		if wire.Absent(tab.Tools) && b.Config.Platform != config.SAMLocal {
			return true, b.Catalogs.Ask(ctx, tab.ClientID)
		}
		return true, nil
	}
	if wire.Absent(tab.Tools) {
		_, err = admit()
	} else {
		err = b.Catalogs.Push(who.Subject, tab.ClientID, tab.Tools, admit)
	}
	return registered, err
}

func (b *Bridge) result(who access.Principal, message wire.Message) error {
	if !wire.IsObject(message.Payload) {
		return fault.BadRequest.New("payload must be an object")
	}
	finished, err := b.Queue.Finish(who.Subject, message.Payload)
	if finished == nil {
		return err
	}
	b.Registry.Answered(who, finished.ClientID)
	if finished.Caller == tools.Caller {
		return b.Catalogs.Answered(who.Subject, finished.ClientID, message.Payload)
	}
	return nil
}

func (b *Bridge) heartbeat(_ context.Context, who access.Principal, tab wire.Register) error {
	_, err := b.Registry.Heartbeat(who, tab.ClientID)
	return err
}

func (b *Bridge) pushTools(_ context.Context, who access.Principal, tab wire.Register) error {
	return b.Catalogs.Push(who.Subject, tab.ClientID, tab.Tools, func() (bool, error) { return b.Registry.Heartbeat(who, tab.ClientID) })
}

// leave matters most on Lambda, where a page that has gone still seems to hold its stream.
func (b *Bridge) leave(ctx context.Context, who access.Principal, tab wire.Register) error {
	if tab.LoadID == "" {
		return fault.BadRequest.New("loadId is required")
	}
	if err := wire.CheckName("loadId", tab.LoadID); err != nil {
		return err
	}
	if own, err := b.Registry.Heartbeat(who, tab.ClientID); !own {
		return err
	}
	if err := b.endStreams(ctx, []string{tab.ClientID}, tab.LoadID); err != nil {
		return err
	}
	return b.Queue.AbandonLoad(ctx, tab.ClientID, tab.LoadID)
}

func (b *Bridge) unregister(ctx context.Context, who access.Principal, tab wire.Register) error {
	if own, err := b.Registry.Heartbeat(who, tab.ClientID); !own {
		return err
	}
	if err := b.endStreams(ctx, []string{tab.ClientID}, ""); err != nil {
		return err
	}
	return b.Registry.EndGrace(ctx, tab.ClientID)
}

// endStreams ends the clients' streams: all, or those of one page load.
func (b *Bridge) endStreams(ctx context.Context, clientIDs []string, loadID string) error {
	ctx = context.WithoutCancel(ctx) // One of them may be the socket that brought the message.
	streams, err := b.Registry.StreamsOfClients(ctx, clientIDs, loadID)
	if err != nil {
		return err
	}
	return b.Streams.End(streams)
}
