package register

import (
	"net/http"

	"github.com/tabwire/tabwire/shared/access"
	"github.com/tabwire/tabwire/shared/audit"
	"github.com/tabwire/tabwire/shared/httpapi"
	"github.com/tabwire/tabwire/shared/wire"
)

func (f function) newPairing(x *httpapi.Exchange) error {
	var request wire.PairingRequest
	if err := x.Decode(&request); err != nil {
		return err
	}
	pairing, err := f.Guard.NewPairing(x.Context(), request.Label)
	if err != nil {
		return err
	}
	return x.JSON(http.StatusOK, pairing)
}

func (f function) pair(x *httpapi.Exchange) error {
	var request wire.PairingCode
	if err := x.Decode(&request); err != nil {
		return err
	}
	device, err := f.Guard.Pair(x.Context(), request.Code, access.PageOrigin(x.Request))
	if err != nil {
		return err
	}
	// The route is open, so only its successes are worth a row.
	paired := access.Principal{Subject: access.DeviceSubject(device.DeviceID)}
	f.Audit.Begin(x.Context(), paired, "rest", x.Pattern()).End(audit.OK, 0)
	return x.JSON(http.StatusOK, device)
}

func (f function) listDevices(x *httpapi.Exchange) error {
	devices, err := f.Guard.Devices(x.Context())
	if err != nil {
		return err
	}
	return x.JSON(http.StatusOK, wire.DeviceList{Devices: devices})
}

func (f function) revokeDevice(x *httpapi.Exchange) error {
	id := x.ID()
	if err := f.RevokeDevice(x.Context(), id); err != nil {
		return err
	}
	return x.JSON(http.StatusOK, wire.Revocation{Revoked: id})
}

func (f function) rotateToken(x *httpapi.Exchange) error {
	token, err := f.RotateControlToken(x.Context())
	if err != nil {
		return err
	}
	return x.JSON(http.StatusOK, wire.Token{Token: token})
}
