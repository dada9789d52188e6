package push

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/tabwire/tabwire/shared/auth/access"
	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/tabs/push/internal/store"
)

type subscription = store.LiveSubscription

func isCaller(who access.Principal) bool {
	return who.Has(access.ScopeTabsRead.Or(access.ScopeTabsCall))
}

// visible is the one rule of who may touch which subscription: a caller all,
// and a tab that is let in those of its own subject. The newest come first.
func (s *Service) visible(ctx context.Context, who access.Principal) ([]subscription, error) {
	if err := s.registry.CheckLetIn(ctx, who.Subject); err != nil {
		return nil, err
	}
	return s.store.List(ctx, store.ListParams{Everyone: isCaller(who), Owner: string(who.Subject)})
}

// find returns nil if no visible subscription matches.
func (s *Service) find(ctx context.Context, who access.Principal, matches func(subscription) bool) (*subscription, error) {
	subs, err := s.visible(ctx, who)
	if i := slices.IndexFunc(subs, matches); i >= 0 {
		return &subs[i], nil
	}
	return nil, err
}

func (s *Service) withEndpoint(ctx context.Context, who access.Principal, endpoint string) (*subscription, error) {
	if endpoint == "" {
		return nil, fault.BadRequest.New("Missing endpoint")
	}
	return s.find(ctx, who, func(sub subscription) bool { return sub.Endpoint == endpoint })
}

// List shows an endpoint whole only to the subject that subscribed it, since to know one is to be able to send to it.
func (s *Service) List(ctx context.Context, who access.Principal) ([]wire.Subscription, error) {
	subs, err := s.visible(ctx, who)
	list := make([]wire.Subscription, len(subs))
	for i, sub := range subs {
		list[i] = wire.Subscription{ID: sub.ID, Endpoint: serviceOf(sub), ClientID: sub.ClientID, DeviceLabel: sub.Label, CreatedAt: stamp(sub.CreatedAt)}
		if sub.Owner == string(who.Subject) {
			list[i].Endpoint = sub.Endpoint
		}
	}
	return list, err
}

// Clients lists who can be notified.
func (s *Service) Clients(ctx context.Context, who access.Principal) (wire.PushClientList, error) {
	subs, err := s.visible(ctx, who)
	clients, position := []wire.PushClient{}, map[string]int{}
	for _, sub := range subs {
		id := recipientOf(sub)
		if _, seen := position[id]; !seen {
			position[id], clients = len(clients), append(clients, wire.PushClient{ClientID: id, DeviceLabel: sub.Label})
		}
		client := &clients[position[id]]
		client.SubscriptionCount++
		client.LastSeen = max(client.LastSeen, stamp(sub.RenewedAt))
	}
	return wire.PushClientList{Clients: clients}, err
}

// recipientOf is the client's id, for which the subscription's own stands in if it has none.
func recipientOf(sub subscription) string { return cmp.Or(sub.ClientID, strconv.FormatInt(sub.ID, 10)) }

// serviceOf is the part of an endpoint that is no secret.
func serviceOf(sub subscription) string {
	endpoint, _ := url.Parse(sub.Endpoint) // It was checked before it was stored.
	return "https://" + endpoint.Host + "/"
}

func stamp(unixMilli int64) string { return time.UnixMilli(unixMilli).UTC().Format(time.DateTime) }
