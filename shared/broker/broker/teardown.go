package broker

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tabwire/tabwire/shared/auth/access"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/broker/broker/internal/store"
	"github.com/tabwire/tabwire/shared/broker/launchfile"
)

// End is the teardown. When it returns, the session's tokens work at no instance of ours.
func (b *Broker) End(ctx context.Context, id string) (wire.Session, error) {
	ctx = context.WithoutCancel(ctx)
	err := checkSessionID(id)
	if err == nil {
		err = b.store.TearDown(ctx, id)
	}
	if err == nil {
		err = b.cleanUp(ctx, id)
	}
	if err != nil {
		return wire.Session{}, err
	}
	return b.Session(ctx, id)
}

func (b *Broker) cleanUp(ctx context.Context, id string) error {
	b.finishRevoking(ctx, id)
	if b.files == "" {
		return nil
	}
	return launchfile.Remove(b.files, id)
}

func (b *Broker) removeEndedFiles(ctx context.Context) error {
	ids := launchfile.Sessions(b.files)
	if len(ids) == 0 {
		return nil
	}
	sessions, err := b.sessions(ctx, store.ListLaunchesParams{Ids: ids, Most: int64(len(ids))})
	for _, s := range sessions {
		if s.State == wire.SessionEnded {
			err = errors.Join(err, launchfile.Remove(b.files, s.ID))
		}
	}
	return err
}

// teardownPatience is enough for an issuer that works. What it leaves, the sweep retries.
const teardownPatience = time.Second

// finishRevoking follows a change that left tokens no longer live. It cannot fail, since the change is stored.
func (b *Broker) finishRevoking(ctx context.Context, sessionID string) {
	var caches sync.WaitGroup
	caches.Go(func() { access.WaitForTokenCacheExpiry(b.settings.Timing) })
	defer caches.Wait()
	if err := b.revokeDue(context.WithoutCancel(ctx), sessionID, teardownPatience); err != nil {
		b.log.WarnContext(ctx, "revoking is left to the sweep", "error", err)
	}
}

// revokeDue asks the issuer to revoke one session's dead tokens, or with "" everyone's. Its error is the database's.
func (b *Broker) revokeDue(ctx context.Context, sessionID string, patience time.Duration) error {
	due, err := b.store.DueTokens(ctx, store.DueTokensParams{Issuer: b.issuer.Name(), LaunchID: sessionID})
	asking, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var warning sync.Once
	var revoking errgroup.Group
	revoking.SetLimit(issuerCalls)
	for i := 0; i < len(due) && asking.Err() == nil; i++ {
		revoking.Go(func() error {
			token, err := b.keyring.Unseal(due[i].Sealed)
			if err == nil {
				err = b.issuer.Revoke(asking, token)
			}
			if err != nil {
				warning.Do(func() {
					b.log.WarnContext(ctx, "the issuer did not revoke a token, and will be asked again", "error", err)
				})
				return b.store.PostponeToken(ctx, due[i].Hash)
			}
			return b.store.ForgetToken(ctx, due[i].Hash)
		})
	}
	return cmp.Or(err, revoking.Wait())
}
