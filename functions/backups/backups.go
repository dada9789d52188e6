// Package backups serves making, listing, downloading and deleting copies of tabs' files.
package backups

import (
	"cmp"
	"net/http"
	"path"

	"github.com/tabwire/tabwire/shared/api/httpapi"
	"github.com/tabwire/tabwire/shared/api/routes"
	"github.com/tabwire/tabwire/shared/app/bridge"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/tabs/backups"
)

type function struct{ *backups.Archive }

// Handler serves the function's routes.
func Handler(b *bridge.Bridge) http.Handler {
	f := function{backups.New(b)}
	return b.API.Function(routes.Backups, httpapi.Handlers{
		"POST /api/backup/upload":   httpapi.Replying(f.upload),
		"POST /api/backup/complete": httpapi.Replying(f.complete),
		"GET /api/backup/list":      httpapi.Replying(f.list),
		"GET /api/backup/{id}":      httpapi.Replying(f.contents),
		"DELETE /api/backup/{id}":   httpapi.Replying(f.delete),
		"GET /api/backup/{id}/file": f.download,
	})
}

func refOf(x *httpapi.Exchange) wire.BackupRef {
	return wire.BackupRef{BackupID: x.ID(), ClientID: x.Query("clientId")}
}

func (f function) upload(x *httpapi.Exchange) (wire.Uploaded, error) {
	var upload wire.Upload
	if err := x.Decode(&upload); err != nil {
		return wire.Uploaded{}, err
	}
	return f.Upload(x.Context(), x.Who, upload)
}

func (f function) complete(x *httpapi.Exchange) (wire.Completed, error) {
	var completion wire.Completion
	if err := x.Decode(&completion); err != nil {
		return wire.Completed{}, err
	}
	return f.Complete(x.Context(), x.Who, completion)
}

func (f function) list(x *httpapi.Exchange) (wire.BackupList, error) {
	return f.List(x.Context(), x.Who, x.Query("clientId"))
}

func (f function) contents(x *httpapi.Exchange) (wire.BackupContents, error) {
	return f.Contents(x.Context(), x.Who, refOf(x), x.Query("after"))
}

func (f function) delete(x *httpapi.Exchange) (wire.BackupDeleted, error) {
	ref := refOf(x)
	var body wire.ClientRef
	err := x.Decode(&body)
	if ref.ClientID = cmp.Or(ref.ClientID, body.ClientID); err == nil {
		_, err = f.Delete(x.Context(), x.Who, ref)
	}
	return wire.BackupDeleted{Success: true, Deleted: ref.BackupID}, err
}

func (f function) download(x *httpapi.Exchange) error {
	file, err := f.Open(x.Context(), x.Who, refOf(x), x.Query("path"))
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	x.Attachment(path.Base(file.Path), file.SHA256, file)
	return nil
}
