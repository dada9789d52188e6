package register

import (
	"net/http"

	"github.com/tabwire/tabwire/shared/api/httpapi"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/mcp/hosts"
)

func (f function) listHosts(x *httpapi.Exchange) error {
	return x.JSON(http.StatusOK, hosts.Guides(f.Config.BaseURL()))
}

func (f function) listSettings(x *httpapi.Exchange) (list wire.SettingList, err error) {
	list.Settings, err = f.Settings.List(x.Context())
	return list, err
}

func (f function) setSetting(x *httpapi.Exchange) (wire.Setting, error) {
	var body wire.SettingValue
	if err := x.Decode(&body); err != nil {
		return wire.Setting{}, err
	}
	return f.Settings.Set(x.Context(), x.Request.PathValue("key"), &body.Value)
}

func (f function) unsetSetting(x *httpapi.Exchange) (wire.Setting, error) {
	return f.Settings.Set(x.Context(), x.Request.PathValue("key"), nil)
}
