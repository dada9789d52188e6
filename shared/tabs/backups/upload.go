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

// checkPath refuses a path that could escape the folder to which the backup is later restored.
func checkPath(path string) error {
	if !fs.ValidPath(path) || path == "." || strings.ContainsAny(path, "\\\x00") {
		return fault.BadRequest.New("Invalid path: %.1024s", path)
	}
	if len(path) > pathBytesMax {
		return fault.BadRequest.New("Invalid path: it is over %d bytes long", pathBytesMax)
	}
	return nil
}

// contentOf validates an upload, and returns its decoded content.
func contentOf(u wire.Upload) (content []byte, err error) {
	if u.ClientID == "" || u.BackupID == "" || u.Path == "" {
		return nil, fault.BadRequest.New("clientId, backupId, and path are required")
	}
	if u.Encoding == "base64" {
		content, err = base64.RawStdEncoding.DecodeString(strings.TrimRight(u.Content, "=\r\n"))
		if err != nil {
			return nil, fault.BadRequest.New("content is not base64: %v", err)
		}
	} else {
		content = []byte(u.Content)
	}
	switch {
	case u.Offset < 0 || u.Size < 0 || (u.Offset > 0 && len(content) == 0):
		return nil, fault.BadRequest.New("offset and size cannot be negative, and a later part cannot be empty")
	case u.Folder && (len(content) > 0 || u.Size > 0):
		return nil, fault.BadRequest.New("A folder has no content")
	}
	return content, checkPath(u.Path)
}

// part is one upload that is being stored: a folder, a whole file, or a piece of a file.
type part struct {
	wire.Upload
	target  target
	content []byte
	sum     [sha256.Size]byte
	// backupKey and blob are the folder and the name of the content in the blob store.
	backupKey, blob string
}

// Upload stores a file, or its next part. It is safe to send the same part again.
//
// It checks the part twice under the client's lock: first to refuse it before any byte is stored, and again
// when recording it. No lock is held while the bytes are written.
func (a *Archive) Upload(ctx context.Context, who access.Principal, u wire.Upload) (wire.Uploaded, error) {
	content, err := contentOf(u)
	if err != nil {
		return wire.Uploaded{}, err
	}
	u.Content = "" // Let the encoded copy be freed.
	t, err := a.targetOf(ctx, who, u.BackupRef)
	if err != nil {
		return wire.Uploaded{}, err
	}
	p := &part{Upload: u, target: t, content: content, sum: sha256.Sum256(content), blob: wire.NewID()}
	err = a.withLockedBackup(ctx, t, func(q *store.Queries, backup store.LockBackupRow) error {
		p.backupKey = backup.Key
		_, err := a.plan(ctx, q, backup, p)
		return err
	})
	if err != nil {
		return wire.Uploaded{}, err
	}
	if err := a.storePart(context.WithoutCancel(ctx), p); err != nil {
		return wire.Uploaded{}, err
	}
	return wire.Uploaded{Success: true, Path: u.Path, BytesWritten: len(content)}, nil
}

// storePart writes the part's blob, records it in the index, and deletes the blobs that the index does not
// refer to.
func (a *Archive) storePart(ctx context.Context, p *part) error {
	var written []string
	if len(p.content) > 0 {
		written = []string{p.blob}
		if err := a.blobs.Put(ctx, p.backupKey, p.blob, p.content); err != nil {
			a.log.ErrorContext(ctx, "a backup's bytes were not stored", "error", err)
			a.deleteBlobs(ctx, p.backupKey, written)
			return fault.Unavailable.New("The file could not be stored: the server's log has the cause")
		}
	}
	var replaced []string
	var duplicate bool
	err := a.withLockedBackup(ctx, p.target, func(q *store.Queries, backup store.LockBackupRow) error {
		c, err := a.plan(ctx, q, backup, p)
		if err != nil {
			return err
		}
		duplicate = c == nil
		if duplicate {
			return nil
		}
		replaced, err = c.record(ctx, q, p)
		return err
	})
	if postgres.InDoubt(err) {
		return err // The commit may have succeeded, so the index may refer to either the old blobs or the new one.
	}
	if err != nil || duplicate {
		a.deleteBlobs(ctx, p.backupKey, written)
		return err
	}
	a.deleteBlobs(ctx, p.backupKey, replaced)
	return nil
}

// deleteBlobs ignores failures, since a leftover blob is removed together with its backup.
func (a *Archive) deleteBlobs(ctx context.Context, backupKey string, blobs []string) {
	for _, blob := range blobs {
		_ = a.blobs.Delete(ctx, backupKey, blob)
	}
}

// change is the effect of a part on the index.
type change struct {
	file  store.GetFileRow        // The file's new row.
	added store.AddToTotalsParams // What to add to the backup's totals.
}

// plan checks a part against its backup and the quota, and returns its effect. It returns nil for a part
// that is stored already.
func (a *Archive) plan(ctx context.Context, q *store.Queries, backup store.LockBackupRow, p *part) (*change, error) {
	switch {
	case backup.Key != p.backupKey:
		return nil, fault.Conflict.New("Backup %s was deleted meanwhile", p.BackupID)
	case backup.State != stateOpen:
		return nil, fault.Conflict.New("Backup %s is complete, and cannot change", p.BackupID)
	}
	old, err := q.GetFile(ctx, store.GetFileParams{BackupKey: backup.Key, Path: p.Path})
	if err != nil && !postgres.NoRows(err) {
		return nil, err
	}
	if p.Offset > 0 && p.Offset != old.Size {
		return nil, checkDuplicate(ctx, q, p, old.Size)
	}

	file := old
	if p.Offset == 0 { // A first part replaces the whole file.
		file = store.GetFileRow{Folder: p.Folder}
	}
	file.Size += int64(len(p.content))
	file.Parts++
	file.Promised = cmp.Or(file.Promised, p.Size)
	if file.Promised > 0 && file.Size > file.Promised {
		return nil, fault.BadRequest.New("%s would be longer than its size of %d", p.Path, file.Promised)
	}
	added := store.AddToTotalsParams{
		Key:    backup.Key,
		Files:  filesIn(file) - filesIn(old),
		Pieces: file.Parts - old.Parts,
		Bytes:  file.Size - old.Size,
	}
	// Count the bytes still to come, so that a file that cannot fit is refused at its first part. The cap
	// prevents an overflow.
	remaining := min(max(file.Promised-file.Size, 0), int64(a.limits.BackupBytes)+1)
	more := store.UsageRow{Pieces: added.Pieces, Bytes: added.Bytes + remaining}
	if err := a.checkQuota(ctx, q, p.target, more); err != nil {
		return nil, err
	}
	return &change{file: file, added: added}, nil
}

// checkDuplicate refuses a part that does not continue its file, unless it repeats a stored part exactly.
func checkDuplicate(ctx context.Context, q *store.Queries, p *part, nextOffset int64) error {
	stored, err := q.PartAt(ctx, store.PartAtParams{BackupKey: p.backupKey, Path: p.Path, Position: p.Offset})
	if err != nil && !postgres.NoRows(err) {
		return err
	}
	if stored.Start == p.Offset && bytes.Equal(stored.Sha256, p.sum[:]) {
		return nil
	}
	return fault.Conflict.New("The next part of %s must have the offset %d, not %d", p.Path, nextOffset, p.Offset)
}

// filesIn returns 1 for the row of a file, and 0 for a folder or a missing row.
func filesIn(file store.GetFileRow) int64 {
	if file.Folder || file.Parts == 0 {
		return 0
	}
	return 1
}

// record writes the change to the index, and returns the blobs that the part has replaced.
func (c *change) record(ctx context.Context, q *store.Queries, p *part) (replaced []string, err error) {
	if p.Offset == 0 {
		replaced, err = q.DropParts(ctx, store.DropPartsParams{BackupKey: p.backupKey, Path: p.Path})
		if err != nil {
			return nil, fmt.Errorf("record a part of a backup: %w", err)
		}
	}
	if err := appendPart(ctx, q, c.file, p); err != nil {
		return nil, fmt.Errorf("record a part of a backup: %w", err)
	}
	return replaced, q.AddToTotals(ctx, c.added)
}

// appendPart stores the file's row with its new checksum, and the part's own row.
func appendPart(ctx context.Context, q *store.Queries, file store.GetFileRow, p *part) error {
	if !file.Folder {
		if err := addToSum(&file, p.content); err != nil {
			return err
		}
	}
	err := q.StoreFile(ctx, store.StoreFileParams{
		BackupKey: p.backupKey,
		Path:      p.Path,
		Folder:    file.Folder,
		Size:      file.Size,
		Promised:  file.Promised,
		Parts:     file.Parts,
		Sha256:    file.Sha256,
		HashState: file.HashState,
	})
	if err != nil || len(p.content) == 0 {
		return err
	}
	return q.AddPart(ctx, store.AddPartParams{
		BackupKey: p.backupKey,
		Path:      p.Path,
		Start:     p.Offset,
		Size:      int64(len(p.content)),
		Blob:      p.blob,
		Sha256:    p.sum[:],
	})
}

// addToSum extends a file's SHA-256 with more content. The hash's state is stored between parts, so that
// earlier parts need not be read again.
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
