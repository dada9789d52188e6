package push

import (
	"context"
	"time"

	"github.com/tabwire/tabwire/shared/auth/access"
	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/tabs/push/internal/store"
	"github.com/tabwire/tabwire/shared/tabs/queue"
)

// wakeTime is short, since the caller has yet to hear that its command is stored.
const wakeTime = 5 * time.Second

// Wake sends one push for a command that has just been queued for an absent
// client. For any other command it does nothing, and returns "".
func (s *Service) Wake(ctx context.Context, call *queue.Call) wire.Wake {
	if !call.AwaitsClient {
		return ""
	}
	// A caller that hangs up and repeats its request gets no second push, so this one goes on.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), wakeTime)
	defer cancel()
	outcome, err := s.wake(ctx, call.ClientID, time.Duration(call.Deadline-call.CreatedAt)*time.Millisecond)
	if err != nil {
		s.log.WarnContext(ctx, "cannot wake a client", "client", call.ClientID, "error", err)
		return wire.WakeFailed
	}
	return outcome
}

func (s *Service) wake(ctx context.Context, clientID string, lifetime time.Duration) (wire.Wake, error) {
	subs, err := s.ofDevice(ctx, clientID)
	if err != nil || len(subs) == 0 {
		return wire.WakeNoSubscription, err
	}
	if err := s.count(ctx, "to wake "+clientID); err != nil {
		return "", err
	}
	client, err := s.registry.Get(ctx, clientID)
	if err != nil {
		return "", err
	}
	nudge := payload{Title: client.DeviceLabel, Body: "A command is waiting. Open the page to run it.", ClientID: clientID}
	for _, sub := range subs {
		// Only a dead subscription is sure to have shown nothing.
		if err := s.send(ctx, sub, message{wire.Encode(nudge), lifetime}); !fault.Gone.Is(err) {
			return wire.WakeSent, err
		}
	}
	return wire.WakeNoSubscription, nil
}

func (s *Service) ofDevice(ctx context.Context, clientID string) ([]subscription, error) {
	return s.store.OfDevice(ctx, store.OfDeviceParams{ClientID: clientID, DevicePrefix: string(access.DeviceSubject(""))})
}
