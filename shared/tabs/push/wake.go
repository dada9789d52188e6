package push

import (
	"context"
	"time"

	"github.com/tabwire/tabwire/shared/auth/access"
	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/tabs/push/internal/store"
)

// wakeTime is short, since the caller has yet to hear that its command is stored.
const wakeTime = 5 * time.Second

// Wake sends one push to the device of a closed tab, for which a command has just been queued.
// The push expires after lifetime, as the command does.
func (s *Service) Wake(ctx context.Context, clientID string, lifetime time.Duration) wire.Wake {
	// A caller that hangs up and repeats its request gets no second push, so this one goes on.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), wakeTime)
	defer cancel()
	outcome, err := s.wake(ctx, clientID, lifetime)
	if err != nil {
		s.log.WarnContext(ctx, "cannot wake a client", "client", clientID, "error", err)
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
