package httpapi

import (
	"io"
	"mime"
	"net/http"
	"strings"
	"time"
)

// Attachment replies with a file, or the range of it that was asked for. Its headers stop a browser from running it.
func (x *Exchange) Attachment(name, version string, content io.ReadSeeker) {
	header := x.Writer.Header()
	header.Set("Content-Type", "application/octet-stream")
	header.Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
	header.Set("Content-Security-Policy", "sandbox; default-src 'none'")
	header.Set("Cache-Control", "no-store")
	header.Set("ETag", `"`+version+`"`)
	if strings.Contains(x.Request.Header.Get("Range"), ",") { // Each range would cost a fetch from the store.
		x.Request.Header.Del("Range")
	}
	http.ServeContent(x.Writer, x.Request, "", time.Time{}, content)
}
