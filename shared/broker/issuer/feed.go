package issuer

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/tabwire/tabwire/shared/auth/dpop"
	"github.com/tabwire/tabwire/shared/base/wire"
)

const (
	feedVersion  = 1
	feedBytesMax = 4 << 20
)

func (o *outside) Entitlements(ctx context.Context) (Feed, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	m, err := o.agree(ctx)
	if err != nil {
		return Feed{}, err
	}
	if m.Entitlements == "" {
		return Feed{}, ErrNoFeed
	}
	body, err := o.fetchFeed(ctx, m)
	if err != nil {
		return Feed{}, fmt.Errorf("cannot fetch the entitlements: %w", err)
	}
	return parseFeed(body)
}

func (o *outside) fetchFeed(ctx context.Context, m metadata) (body []byte, err error) {
	if err := checkEndpoint("mcp_entitlements_endpoint", m.Entitlements); err != nil {
		return nil, err
	}
	key, err := dpop.NewKey(o.settings)
	if err != nil {
		return nil, err
	}
	err = o.withAppToken(ctx, m, key, func(app tokenReply) error {
		if key.Binding == wire.BindDPoP && !app.needsProof() {
			key = wire.HolderKey{}
		}
		r, err := http.NewRequestWithContext(ctx, http.MethodGet, m.Entitlements, nil)
		if err == nil {
			r.Header.Set("Authorization", "Bearer "+app.Value)
			body, err = send(r, key, feedBytesMax, app.Value)
		}
		return err
	})
	return body, err
}

// parseFeed wants a list even if it is empty, so that no stray reply empties the catalog.
func parseFeed(body []byte) (Feed, error) {
	var feed struct {
		Version   int               `json:"version"`
		ExpiresIn json.Number       `json:"expires_in"`
		Servers   []wire.ServerSpec `json:"servers"`
	}
	err := json.Unmarshal(body, &feed) // It fills in what it can, so the version shows whatever the rest is like.
	lifetime := durationOf(feed.ExpiresIn)
	switch {
	case feed.Version != 0 && feed.Version != feedVersion:
		return Feed{}, fmt.Errorf("%w: its entitlement feed has version %d, and ours is %d", ErrContract, feed.Version, feedVersion)
	case err != nil:
		return Feed{}, fmt.Errorf("cannot read the entitlement feed: %w", err)
	case feed.Version == 0 || lifetime == 0 || feed.Servers == nil:
		return Feed{}, errors.New("the entitlement feed needs a version, a positive expires_in and a list of servers")
	}
	return Feed{Lifetime: lifetime, Servers: feed.Servers}, nil
}
