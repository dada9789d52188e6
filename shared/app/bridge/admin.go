package bridge

import (
	"context"
	"errors"

	"github.com/tabwire/tabwire/shared/auth/access"
	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
)

// ApproveClient lets a pending or revoked client in. The stream that it holds starts to count.
func (b *Bridge) ApproveClient(ctx context.Context, clientID string) (wire.Client, error) {
	client, err := b.Registry.Get(ctx, clientID)
	if err != nil {
		return client, err
	}
	if client.State == wire.Revoked && client.DeviceID != "" {
		return client, fault.Conflict.New("The device of %s was revoked: run `tabwire pair` to pair it again", clientID)
	}
	if err := b.Registry.Approve(ctx, clientID); err != nil {
		return client, err
	}
	return b.Registry.Get(ctx, clientID)
}

// RevokeClient shuts out a client on every instance. A paired one takes its
// device with it, since the page could otherwise return under another id.
func (b *Bridge) RevokeClient(ctx context.Context, clientID string) (wire.Client, error) {
	ctx = context.WithoutCancel(ctx) // Never stop half way.
	client, err := b.Registry.Get(ctx, clientID)
	if err != nil {
		return client, err
	}
	if client.DeviceID != "" {
		_, err = b.revokeDevice(ctx, client.DeviceID)
	} else {
		err = b.shutOut(ctx, clientID, "")
	}
	if err != nil {
		return client, err
	}
	return b.Registry.Get(ctx, clientID)
}

// RevokeDevice shuts out a device and all its clients, on every instance.
func (b *Bridge) RevokeDevice(ctx context.Context, deviceID string) error {
	found, err := b.revokeDevice(context.WithoutCancel(ctx), deviceID)
	if err == nil && !found {
		return fault.NotFound.New("No such device: %s", deviceID)
	}
	return err
}

// revokeDevice goes on when the device is gone, to finish an earlier attempt that failed.
func (b *Bridge) revokeDevice(ctx context.Context, deviceID string) (found bool, err error) {
	if found, err = b.Guard.RevokeDevice(ctx, deviceID); err != nil {
		return found, err
	}
	return found, b.shutOut(ctx, "", access.DeviceSubject(deviceID))
}

func (b *Bridge) shutOut(ctx context.Context, clientID string, owner access.Subject) error {
	clientIDs, err := b.Registry.Revoke(ctx, clientID, owner)
	if err != nil {
		return err
	}
	if err := b.endStreams(ctx, clientIDs, ""); err != nil {
		return err
	}
	return errors.Join(b.Queue.Revoke(ctx, clientIDs), b.Push.Revoke(ctx, clientIDs, owner))
}

// RotateControlToken replaces the control token, and ends the streams, subscriptions and console logins that the old one could make.
func (b *Bridge) RotateControlToken(ctx context.Context) (string, error) {
	ctx = context.WithoutCancel(ctx)
	token, err := b.Guard.RotateControlToken(ctx)
	if err != nil {
		return "", err
	}
	streams, err := b.Registry.StreamsOfOwner(ctx, access.SubjectControl)
	if err != nil {
		return "", err
	}
	return token, errors.Join(b.Streams.End(streams), b.Push.Revoke(ctx, nil, access.SubjectControl), b.OAuth.EndConsoleLogins(ctx))
}
