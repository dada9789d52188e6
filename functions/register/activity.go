package register

import (
	"cmp"

	"github.com/tabwire/tabwire/shared/api/httpapi"
	"github.com/tabwire/tabwire/shared/auth/audit"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/tabs/queue"
	"github.com/tabwire/tabwire/shared/tabs/tools"
)

func pagingOf(x *httpapi.Exchange) (wire.Paging, error) {
	limit, err := x.Number("limit")
	return wire.Paging{Before: x.Query("before"), Limit: limit}, err
}

func auditFilterOf(x *httpapi.Exchange) (audit.Filter, error) {
	since, badSince := x.Number("since")
	paging, badPaging := pagingOf(x)
	return audit.Filter{
		Subject: x.Query("subject"), Client: x.Query("client"), Tool: x.Query("tool"), Outcome: x.Query("outcome"), Since: since, Paging: paging,
	}, cmp.Or(badSince, badPaging)
}

func (f function) listAudit(x *httpapi.Exchange) (wire.AuditPage, error) {
	filter, err := auditFilterOf(x)
	if err != nil {
		return wire.AuditPage{}, err
	}
	return f.Audit.List(x.Context(), filter)
}

func (f function) countAudit(x *httpapi.Exchange) (wire.AuditFigures, error) {
	filter, badFilter := auditFilterOf(x)
	periodMs, badPeriod := x.Number("periodMs")
	if err := cmp.Or(badFilter, badPeriod); err != nil {
		return wire.AuditFigures{}, err
	}
	return f.Audit.Figures(x.Context(), filter, periodMs)
}

func (f function) listCommands(x *httpapi.Exchange) (wire.CommandPage, error) {
	paging, err := pagingOf(x)
	if err != nil {
		return wire.CommandPage{}, err
	}
	return f.Queue.Recent(x.Context(), queue.Filter{
		ClientID: x.Query("clientId"), State: x.Query("state"), IdempotencyKey: x.Query("idempotencyKey"), Asker: x.Who.Key(),
		HiddenCaller: tools.Caller, Paging: paging,
	})
}
