package backups

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"io/fs"
	"strings"

	"github.com/tabwire/tabwire/shared/auth/access"
	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/db/postgres"
	"github.com/tabwire/tabwire/shared/tabs/backups/internal/store"
)

const pathBytesMax = 1024

// checkPath refuses what could leave the folder that the backup is one day restored to.
func checkPath(path string) error {
	if !fs.ValidPath(path) || path == "." || strings.ContainsAny(path, "\\\x00") {
		return fault.BadRequest.New("Invalid path: %.1024s", path)
	}
	if len(path) > pathBytesMax {
		return fault.BadRequest.New("Invalid path: it is over %d bytes long", pathBytesMax)
	}
	return nil
}

func contentOf(u wire.Upload) (content []byte, err error) {
	if u.ClientID == "" || u.BackupID == "" || u.Path == "" {
		return nil, fault.BadRequest.New("clientId, backupId, and path are required")
	}
	if u.Encoding != "base64" {
		content = []byte(u.Content)
	} else if content, err = base64.RawStdEncoding.DecodeString(strings.TrimRight(u.Content, "=\r\n")); err != nil {
		return nil, fault.BadRequest.New("content is not base64: %v", err)
	}
	switch {
	case u.Offset < 0 || u.Size < 0 || (u.Offset > 0 && len(content) == 0):
		return nil, fault.BadRequest.New("offset and size cannot be negative, and a later part cannot be empty")
	case u.Folder && (len(content) > 0 || u.Size > 0):
		return nil, fault.BadRequest.New("A folder has no content")
	}
	return content, checkPath(u.Path)
}

// part is one upload on its way into the index.
type part struct {
	wire.Upload
	target  target
	content []byte
	sum     [sha256.Size]byte
	// folder and blob say where the content is, once it is stored.
	folder, blob string
}

// Upload stores a file, or its next part. Sending one again does no harm.
func (a *Archive) Upload(ctx context.Context, who access.Principal, u wire.Upload) (none wire.Uploaded, err error) {
	p := part{Upload: u, blob: wire.NewID()}
	if p.content, err = contentOf(u); err != nil {
		return none, err
	}
	p.Content, p.sum = "", sha256.Sum256(p.content)
	if p.target, err = a.targetOf(ctx, who, u.BackupRef); err != nil {
		return none, err
	}
	// Once to refuse before any byte is stored, and once to record. No lock is held while the bytes travel.
	err = a.locked(ctx, p.target, func(q *store.Queries, backup store.LockBackupRow) error {
		p.folder = backup.Key
		_, err := a.plan(ctx, q, backup, &p)
		return err
	})
	if err == nil {
		err = a.keep(context.WithoutCancel(ctx), &p)
	}
	return wire.Uploaded{Success: true, Path: u.Path, BytesWritten: len(p.content)}, err
}

func (a *Archive) keep(ctx context.Context, p *part) (err error) {
	unused := []string{p.blob}
	defer func() {
		for _, blob := range unused {
			_ = a.blobs.Delete(ctx, p.folder, blob) // What is left goes with its backup.
		}
	}()
	if len(p.content) == 0 {
		unused = nil
	} else if err := a.blobs.Put(ctx, p.folder, p.blob, p.content); err != nil {
		a.log.ErrorContext(ctx, "a backup's bytes were not stored", "error", err)
		return fault.Unavailable.New("The file could not be stored: the server's log has the cause")
	}
	var replaced []string
	var recorded bool
	err = a.locked(ctx, p.target, func(q *store.Queries, backup store.LockBackupRow) error {
		c, err := a.plan(ctx, q, backup, p)
		if recorded = c != nil && err == nil; recorded {
			replaced, err = c.record(ctx, q, p)
		}
		return err
	})
	switch {
	case postgres.InDoubt(err):
		unused = nil
	case err == nil && recorded:
		unused = replaced
	}
	return err
}

// change is what a part does to its file, and to the backup's counts.
type change struct {
	file   store.GetFileRow
	counts store.CountParams
}

// plan returns nil for a part that is there already.
func (a *Archive) plan(ctx context.Context, q *store.Queries, backup store.LockBackupRow, p *part) (*change, error) {
	switch {
	case backup.Key != p.folder:
		return nil, fault.Conflict.New("Backup %s was deleted meanwhile", p.BackupID)
	case backup.State != stateOpen:
		return nil, fault.Conflict.New("Backup %s is complete, and cannot change", p.BackupID)
	}
	old, err := q.GetFile(ctx, store.GetFileParams{BackupKey: backup.Key, Path: p.Path})
	if err != nil && !postgres.NoRows(err) {
		return nil, err
	}
	if p.Offset > 0 && p.Offset != old.Size {
		stored, err := q.PartAt(ctx, store.PartAtParams{BackupKey: backup.Key, Path: p.Path, Position: p.Offset})
		if (err != nil && !postgres.NoRows(err)) || (stored.Start == p.Offset && bytes.Equal(stored.Sha256, p.sum[:])) {
			return nil, err
		}
		return nil, fault.Conflict.New("The next part of %s must have the offset %d, not %d", p.Path, old.Size, p.Offset)
	}

	file := old
	if p.Offset == 0 {
		file = store.GetFileRow{Folder: p.Folder}
	}
	file.Size, file.Parts, file.Promised = file.Size+int64(len(p.content)), file.Parts+1, cmp.Or(file.Promised, p.Size)
	if file.Promised > 0 && file.Size > file.Promised {
		return nil, fault.BadRequest.New("%s would be longer than its size of %d", p.Path, file.Promised)
	}
	c := &change{file, store.CountParams{Key: backup.Key, Files: filesIn(file) - filesIn(old), Pieces: file.Parts - old.Parts, Bytes: file.Size - old.Size}}
	// A file that cannot fit is refused at its first part.
	toCome := min(max(file.Promised-file.Size, 0), int64(a.limits.BackupBytes)+1)
	return c, a.checkQuota(ctx, q, p.target, store.UsageRow{Pieces: c.counts.Pieces, Bytes: c.counts.Bytes + toCome})
}

func filesIn(file store.GetFileRow) int64 {
	if file.Folder || file.Parts == 0 {
		return 0
	}
	return 1
}

// record returns the blobs that the part has replaced.
func (c *change) record(ctx context.Context, q *store.Queries, p *part) (replaced []string, err error) {
	if !c.file.Folder {
		err = addToSum(&c.file, p.content)
	}
	if err == nil && p.Offset == 0 {
		replaced, err = q.DropParts(ctx, store.DropPartsParams{BackupKey: p.folder, Path: p.Path})
	}
	if f := c.file; err == nil {
		err = q.StoreFile(ctx, store.StoreFileParams{
			BackupKey: p.folder, Path: p.Path, Folder: f.Folder, Size: f.Size, Promised: f.Promised, Parts: f.Parts, Sha256: f.Sha256, HashState: f.HashState,
		})
	}
	if err == nil && len(p.content) > 0 {
		err = q.AddPart(ctx, store.AddPartParams{BackupKey: p.folder, Path: p.Path, Start: p.Offset, Size: int64(len(p.content)), Blob: p.blob, Sha256: p.sum[:]})
	}
	if err != nil {
		return nil, fmt.Errorf("record a part of a backup: %w", err)
	}
	return replaced, q.Count(ctx, c.counts)
}

func addToSum(file *store.GetFileRow, content []byte) (err error) {
	sum := sha256.New()
	if file.HashState != nil {
		if err := sum.(encoding.BinaryUnmarshaler).UnmarshalBinary(file.HashState); err != nil {
			return err
		}
	}
	sum.Write(content)
	file.Sha256 = hex.EncodeToString(sum.Sum(nil))
	file.HashState, err = sum.(encoding.BinaryMarshaler).MarshalBinary()
	return err
}
