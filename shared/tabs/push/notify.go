package push

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/tabwire/tabwire/shared/auth/access"
	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/tabs/registry"
)

const titleDefault = "Tabwire"

// payload is what a service worker gets.
type payload struct {
	Type     string `json:"type,omitempty"`
	Title    string `json:"title"`
	Body     string `json:"body"`
	ClientID string `json:"clientId,omitempty"`
	Action   string `json:"action,omitempty"`
}

// Notify shows a notification on one client's device, or on all that the principal can see.
func (s *Service) Notify(ctx context.Context, who access.Principal, n wire.Notification) (wire.PushReport, error) {
	if strings.TrimSpace(n.Body) == "" {
		return wire.PushReport{}, fault.BadRequest.New("Missing body")
	}
	return s.broadcast(ctx, who, n.ClientID, payload{Title: cmp.Or(n.Title, titleDefault), Body: n.Body})
}

// Announce sends ShadowClaw's notice of a command. It runs nothing, so it has no use for the arguments.
func (s *Service) Announce(ctx context.Context, who access.Principal, clientID, action string) (wire.PushReport, error) {
	if action == "" {
		return wire.PushReport{}, fault.BadRequest.New("Missing action")
	}
	if err := wire.CheckName("action", action); err != nil {
		return wire.PushReport{}, err
	}
	return s.broadcast(ctx, who, clientID, payload{
		Type: "remote-command", Title: titleDefault, Body: "A caller asks for " + action, ClientID: clientID, Action: action,
	})
}

// Send pushes a text as it is to one subscription.
func (s *Service) Send(ctx context.Context, who access.Principal, endpoint, text string) error {
	m := message{[]byte(text), lifetimeDefault}
	if err := m.check(); err != nil {
		return err
	}
	if hasType(text) && !isCaller(who) {
		return fault.Forbidden.New("A tab may push only notifications: a payload with a type can make a page act, and needs the scope tabs:call")
	}
	sub, err := s.withEndpoint(ctx, who, endpoint)
	if sub == nil {
		return cmp.Or[error](err, fault.NotFound.New("Subscription not found"))
	}
	if err := s.count(ctx, "from "+who.Key()); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, sendTime)
	defer cancel()
	return s.send(ctx, *sub, m)
}

// hasType reads a text as a browser does, which skips a byte order mark.
func hasType(text string) bool {
	var fields map[string]json.RawMessage
	return json.Unmarshal([]byte(strings.TrimLeft(text, "\uFEFF")), &fields) == nil && fields["type"] != nil
}

func (s *Service) broadcast(ctx context.Context, who access.Principal, name string, p payload) (none wire.PushReport, err error) {
	m := message{wire.Encode(p), lifetimeDefault}
	if err := cmp.Or(m.check(), wire.CheckName("clientId", name)); err != nil {
		return none, err
	}
	subs, err := s.visible(ctx, who)
	if err == nil && name != "" {
		subs, err = s.named(ctx, subs, name)
	}
	switch {
	case err != nil:
		return none, err
	case len(subs) == 0:
		return wire.PushReport{NoSubscribers: name == "", NotFound: name != ""}, nil
	}
	if err := s.count(ctx, "from "+who.Key()); err != nil {
		return none, err
	}
	return s.sendAll(ctx, subs, m), nil
}

// named picks, among some subscriptions, those of the one recipient that a name means.
func (s *Service) named(ctx context.Context, subs []subscription, name string) ([]subscription, error) {
	only := func(matches func(subscription) bool) []subscription {
		return slices.DeleteFunc(slices.Clone(subs), func(sub subscription) bool { return !matches(sub) })
	}
	var recipients []wire.Client
	for _, sub := range subs {
		id := recipientOf(sub)
		if !slices.ContainsFunc(recipients, func(c wire.Client) bool { return c.ClientID == id }) {
			recipients = append(recipients, wire.Client{ClientID: id, DeviceLabel: sub.Label, Credential: access.Subject(sub.Owner).Credential()})
		}
	}
	byRow := only(func(sub subscription) bool { return strconv.FormatInt(sub.ID, 10) == name })
	if len(byRow) > 0 {
		return byRow, nil
	}
	recipient, err := registry.Match(recipients, name)
	if !fault.ClientOffline.Is(err) {
		return only(func(sub subscription) bool { return recipientOf(sub) == recipient.ClientID }), err
	}
	// The tabs of one page share a subscription, which names the last of them to renew it.
	shared, err := s.ofDevice(ctx, name)
	return only(func(sub subscription) bool { return len(shared) > 0 && sub.ID == shared[0].ID }), err
}
