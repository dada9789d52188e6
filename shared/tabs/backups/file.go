package backups

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/tabwire/tabwire/shared/auth/access"
	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/db/postgres"
	"github.com/tabwire/tabwire/shared/tabs/backups/internal/store"
)

// File reads one file of a backup, holding one part open at a time. It must be closed.
type File struct {
	wire.BackupFile

	archive  *Archive
	ctx      context.Context
	key      string
	position int64
	part     io.ReadCloser
	partEnd  int64
}

// Open finds a file. It reads none of its bytes yet.
func (a *Archive) Open(ctx context.Context, who access.Principal, ref wire.BackupRef, path string) (*File, error) {
	backup, err := a.findComplete(ctx, who, ref)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(checkPath(path), a.checkHere(backup.Location)); err != nil {
		return nil, err
	}
	row, err := a.store.GetFile(ctx, store.GetFileParams{BackupKey: backup.Key, Path: path})
	if postgres.NoRows(err) || row.Folder {
		return nil, fault.NotFound.New("Backup %s has no file %s", ref.BackupID, path)
	}
	return &File{BackupFile: wire.BackupFile{Path: path, Size: row.Size, SHA256: row.Sha256}, archive: a, ctx: ctx, key: backup.Key}, err
}

func (f *File) Read(into []byte) (n int, err error) {
	if f.position >= f.Size {
		return 0, io.EOF
	}
	if f.part == nil {
		part, err := f.archive.store.PartAt(f.ctx, store.PartAtParams{BackupKey: f.key, Path: f.Path, Position: f.position})
		if err == nil {
			f.partEnd = part.Start + part.Size
			f.part, err = f.archive.blobs.Get(f.ctx, f.key, part.Blob, f.position-part.Start)
		}
		if err != nil {
			return 0, f.failure(err)
		}
	}
	n, err = io.ReadFull(f.part, into[:min(int64(len(into)), f.partEnd-f.position)])
	if f.position += int64(n); err != nil {
		return n, f.failure(err)
	}
	if f.position == f.partEnd {
		err = f.Close()
	}
	return n, err
}

// failure is never io.EOF, which would pass a file that is cut short for a whole one.
func (f *File) failure(cause error) error {
	if f.ctx.Err() == nil {
		f.archive.log.ErrorContext(f.ctx, "a backup's bytes cannot be read", "error", cause)
	}
	return fmt.Errorf("read backup %s at byte %d: %s", f.key, f.position, cause.Error())
}

// Seek implements [io.Seeker].
func (f *File) Seek(offset int64, whence int) (int64, error) {
	position := offset + map[int]int64{io.SeekCurrent: f.position, io.SeekEnd: f.Size}[whence]
	if position < 0 {
		return 0, errors.New("seek before the start")
	}
	f.position = position
	return position, f.Close()
}

// Close lets go of the open part.
func (f *File) Close() (err error) {
	if f.part != nil {
		err, f.part = f.part.Close(), nil
	}
	return err
}
