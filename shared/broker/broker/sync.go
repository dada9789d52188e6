package broker

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/origin"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/broker/issuer"
)

// Sync replaces the organisation's servers in the catalog with those in the issuer's entitlement feed. If
// the feed cannot be read, nothing changes.
func (b *Broker) Sync(ctx context.Context) (result wire.Sync, err error) {
	feed, err := b.issuer.Entitlements(ctx)
	if errors.Is(err, issuer.ErrNoOrganisation) || errors.Is(err, issuer.ErrNoFeed) {
		return wire.Sync{Skipped: err.Error()}, nil
	}
	if err != nil {
		return result, fault.BadGateway.New("The sync failed, and the catalog is as it was: %v", err)
	}
	leaveOut := func(spec wire.ServerSpec, why error) {
		result.Warnings = append(result.Warnings, fmt.Sprintf("%.64q is left out: %v", spec.Slug, why))
	}
	var entitled []wire.ServerSpec
	// Entries beyond the first one over the limit cannot be stored, so they are not even checked.
	for _, spec := range feed.Servers[:min(len(feed.Servers), b.settings.BrokerEntries+1)] {
		if err := b.checkEntitlement(&spec, entitled); err != nil {
			leaveOut(spec, err)
		} else {
			entitled = append(entitled, spec)
		}
	}
	lifetime := max(feed.Lifetime, time.Millisecond) // Zero would mean that the entries never expire.
	err = b.changeCatalog(ctx, func(change *catalogChange) error {
		for slug, old := range change.before {
			if old.Source == wire.SourceOrg && !hasSlug(entitled, slug) {
				if err := change.remove(ctx, slug); err != nil {
					return err
				}
			}
		}
		for _, spec := range entitled {
			err := change.put(ctx, spec, wire.SourceOrg, lifetime.Seconds())
			switch {
			case fault.Conflict.Is(err):
				leaveOut(spec, err)
			case err != nil:
				return err
			default:
				result.Synced++
			}
		}
		return nil
	})
	return result, err
}

func hasSlug(specs []wire.ServerSpec, slug string) bool {
	return slices.ContainsFunc(specs, func(spec wire.ServerSpec) bool { return spec.Slug == slug })
}

func (b *Broker) checkEntitlement(spec *wire.ServerSpec, earlier []wire.ServerSpec) error {
	switch {
	case spec.Transport == wire.TransportStdio:
		return errors.New("a feed may not name a command to run")
	case spec.Credential != "":
		return errors.New("a feed may not use the vault")
	case !origin.IsSecure(spec.Endpoint):
		return errors.New("its endpoint is not https")
	case hasSlug(earlier, spec.Slug):
		return errors.New("the feed lists it twice")
	}
	return b.checkSpec(spec)
}

// syncIfDue renews entitlements that are past half their life.
func (b *Broker) syncIfDue(ctx context.Context) error {
	due, err := b.store.IsSyncDue(ctx)
	if err != nil || !due {
		return err
	}
	_, err = b.Sync(ctx)
	if fault.BadGateway.Is(err) {
		b.log.WarnContext(ctx, "the entitlements were not renewed", "error", err)
		return nil
	}
	return err
}
