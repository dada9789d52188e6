package testenv

import (
	"context"

	"github.com/tabwire/tabwire/local/internal/datadir"
	"github.com/tabwire/tabwire/local/internal/postgres"
	"github.com/tabwire/tabwire/shared/base/privatefile"
)

// Folder is a lasting data folder, for the programs in test/ that people run.
type Folder string

// OpenFolder prepares dir, or if that is empty the runner's default with a suffix.
func OpenFolder(dir, suffix string) (Folder, error) {
	if dir == "" {
		runners, err := datadir.Default()
		if err != nil {
			return "", err
		}
		dir = runners + suffix
	}
	dir, err := datadir.Prepare(dir)
	return Folder(dir), err
}

// Secret returns the secret in the named file, which it generates the first time.
func (f Folder) Secret(name string, generate func() string) (string, error) {
	return privatefile.Secret(string(f), name, generate)
}

// StartPostgres starts the folder's private PostgreSQL.
func (f Folder) StartPostgres(ctx context.Context) (url string, stop func() error, err error) {
	server, err := postgres.Start(ctx, postgres.Options{DataDir: string(f), BinDir: binDir, NoDownload: true})
	if err != nil {
		return "", nil, err
	}
	return server.URL(), server.Stop, nil
}
