package admin

import (
	"net/http"

	"github.com/tabwire/tabwire/shared/api/httpapi"
	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/mcp/hosts"
)

func (d Deps) listHosts(x *httpapi.Exchange) error {
	return x.JSON(http.StatusOK, hosts.Guides(d.API.BaseURL()))
}

func (d Deps) listSettings(x *httpapi.Exchange) (wire.SettingList, error) {
	list, err := d.Settings.List(x.Context())
	return wire.SettingList{Settings: list}, err
}

func (d Deps) setSetting(x *httpapi.Exchange, body wire.SettingValue) (wire.Setting, error) {
	return d.Settings.Set(x.Context(), x.Request.PathValue("key"), &body.Value)
}

func (d Deps) unsetSetting(x *httpapi.Exchange) (wire.Setting, error) {
	return d.Settings.Set(x.Context(), x.Request.PathValue("key"), nil)
}

func (d Deps) readiness(x *httpapi.Exchange) error {
	if !d.Health.Ready(x.Context()) {
		return fault.Unavailable.New("Not ready")
	}
	return x.JSON(http.StatusOK, wire.Readiness{Status: "ready"})
}

func (d Deps) diagnose(x *httpapi.Exchange) (wire.Diagnostics, error) {
	report, err := d.Health.Diagnose(x.Request, x.Query("origin"))
	if err == nil && !report.LacksDatabase() {
		report.NoPassword = d.OAuth.LacksPassword(x.Context())
	}
	return report, err
}
