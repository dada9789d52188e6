package register

import (
	"net/http"

	"github.com/tabwire/tabwire/shared/api/httpapi"
	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
)

func (f function) ready(x *httpapi.Exchange) error {
	if !f.Health.Ready(x.Context()) {
		return fault.Unavailable.New("Not ready")
	}
	return x.JSON(http.StatusOK, wire.Readiness{Status: "ready"})
}

func (f function) diagnose(x *httpapi.Exchange) (wire.Diagnostics, error) {
	report, err := f.Health.Diagnose(x.Request, x.Query("origin"))
	if err == nil && !report.LacksDatabase() {
		report.NoPassword = f.OAuth.LacksPassword(x.Context())
	}
	return report, err
}
