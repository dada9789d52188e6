package register

import (
	"context"

	"github.com/tabwire/tabwire/shared/api/httpapi"
	"github.com/tabwire/tabwire/shared/auth/access"
	"github.com/tabwire/tabwire/shared/auth/audit"
	"github.com/tabwire/tabwire/shared/base/wire"
)

func (f function) newPairing(x *httpapi.Exchange) (wire.Pairing, error) {
	var request wire.PairingRequest
	if err := x.Decode(&request); err != nil {
		return wire.Pairing{}, err
	}
	return f.Guard.NewPairing(x.Context(), request.Label)
}

func (f function) pair(x *httpapi.Exchange) (wire.Token, error) {
	var request wire.PairingCode
	if err := x.Decode(&request); err != nil {
		return wire.Token{}, err
	}
	device, err := f.Guard.Pair(x.Context(), request.Code, access.PageOrigin(x.Request))
	if err != nil {
		return wire.Token{}, err
	}
	// The route is open, so only its successes are worth a row.
	paired := access.Principal{Subject: access.DeviceSubject(device.DeviceID)}
	f.Audit.Begin(x.Context(), paired, "rest", x.Pattern()).End(audit.OK, 0)
	return device, nil
}

func (f function) listDevices(x *httpapi.Exchange) (list wire.DeviceList, err error) {
	list.Devices, err = f.Guard.Devices(x.Context())
	return list, err
}

func (f function) revokeDevice(ctx context.Context, id string) (wire.Revocation, error) {
	return wire.Revocation{Revoked: id}, f.RevokeDevice(ctx, id)
}

func (f function) rotateToken(x *httpapi.Exchange) (wire.Token, error) {
	token, err := f.RotateControlToken(x.Context())
	return wire.Token{Token: token}, err
}
