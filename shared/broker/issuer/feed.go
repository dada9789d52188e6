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

func (o *external) Entitlements(ctx context.Context) (Feed, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	m, err := o.compatibleMetadata(ctx)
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

func (o *external) fetchFeed(ctx context.Context, m metadata) (body []byte, err error) {
	if err := checkEndpoint("mcp_entitlements_endpoint", m.Entitlements); err != nil {
		return nil, err
	}
	key, err := dpop.NewKey(o.settings)
	if err != nil {
		return nil, err
	}
	err = o.withAppToken(ctx, m, key, func(app tokenReply) error {
		if key.Binding == wire.BindDPoP && !app.needsProof() {
			key = wire.HolderKey{} // The issuer gave a bearer token, which must be sent without a proof.
		}
		r, err := http.NewRequestWithContext(ctx, http.MethodGet, m.Entitlements, nil)
		if err != nil {
			return err
		}
		r.Header.Set("Authorization", "Bearer "+app.Value)
		body, err = send(r, key, feedBytesMax, app.Value)
		return err
	})
	return body, err
}

// parseFeed requires the servers field even if the list is empty, so that an unrelated JSON reply cannot
// empty the catalog.
func parseFeed(body []byte) (Feed, error) {
	var feed struct {
		Version   int               `json:"version"`
		ExpiresIn json.Number       `json:"expires_in"`
		Servers   []wire.ServerSpec `json:"servers"`
	}
	// Unmarshal fills in what it can, so the version is readable even if the rest has another shape.
	err := json.Unmarshal(body, &feed)
	lifetime := secondsToDuration(feed.ExpiresIn)
	switch {
	case feed.Version != 0 && feed.Version != feedVersion:
		return Feed{}, fmt.Errorf("%w: its entitlement feed has version %d, and ours is %d",
			ErrContract, feed.Version, feedVersion)
	case err != nil:
		return Feed{}, fmt.Errorf("cannot read the entitlement feed: %w", err)
	case feed.Version == 0 || lifetime == 0 || feed.Servers == nil:
		return Feed{}, errors.New("the entitlement feed needs a version, a positive expires_in and a list of servers")
	}
	return Feed{Lifetime: lifetime, Servers: feed.Servers}, nil
}
