package register

import (
	"net/http"

	"github.com/tabwire/tabwire/shared/httpapi"
	"github.com/tabwire/tabwire/shared/mcphosts"
	"github.com/tabwire/tabwire/shared/wire"
)

func (f function) listHosts(x *httpapi.Exchange) error {
	return x.JSON(http.StatusOK, mcphosts.Guides(f.Config.BaseURL()))
}

func (f function) listSettings(x *httpapi.Exchange) error {
	settings, err := f.Settings.List(x.Context())
	if err != nil {
		return err
	}
	return x.JSON(http.StatusOK, wire.SettingList{Settings: settings})
}

func (f function) setSetting(x *httpapi.Exchange) error {
	var body wire.SettingValue
	if err := x.Decode(&body); err != nil {
		return err
	}
	return f.changeSetting(x, &body.Value)
}

func (f function) unsetSetting(x *httpapi.Exchange) error { return f.changeSetting(x, nil) }

func (f function) changeSetting(x *httpapi.Exchange, value *string) error {
	setting, err := f.Settings.Set(x.Context(), x.Request.PathValue("key"), value)
	if err != nil {
		return err
	}
	return x.JSON(http.StatusOK, setting)
}
