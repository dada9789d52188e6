package httpapi

import (
	"bytes"
	"log/slog"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/tabwire/tabwire/shared/api/inflight"
	"github.com/tabwire/tabwire/shared/auth/access"
	"github.com/tabwire/tabwire/shared/base/config"
	"github.com/tabwire/tabwire/shared/base/fault"
)

func FuzzAQueryIsReadAsWrittenOrRefused(f *testing.F) {
	for _, seed := range []string{"", "007", "-1", "+1", "1e3", "8796093022207", "9223372036855", "true", "0", "a&n=1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		x := &Exchange{Request: &http.Request{URL: &url.URL{RawQuery: url.Values{"n": {text}}.Encode()}}}
		switch number, err := x.Number("n"); {
		case err != nil && (!fault.BadRequest.Is(err) || (len(text) <= 12 && strings.Trim(text, "0123456789") == "")):
			t.Errorf("the number %q is refused with %v", text, err)
		case err != nil:
		case strings.TrimLeft(strconv.FormatInt(number, 10), "0") != strings.TrimLeft(text, "0"):
			t.Errorf("%q is read as %d", text, number)
		case (time.Duration(number) * time.Millisecond).Milliseconds() != number:
			t.Errorf("%d ms overflow", number)
		}
		yes, no := strings.EqualFold(text, "true") || strings.EqualFold(text, "t") || text == "1", strings.EqualFold(text, "false") || strings.EqualFold(text, "f") || text == "0" || text == ""
		if flag, err := x.Flag("n"); (err == nil && (flag != yes || flag == no)) || (err != nil && !fault.BadRequest.Is(err)) {
			t.Errorf("the flag %q is read as %v, %v", text, flag, err)
		}
	})
}

func FuzzAMessageIsReadWholeOrRefusedForItsSize(f *testing.F) {
	const messageMax = 200_000
	for _, size := range []uint32{0, inflight.Small, inflight.Small + 1, messageMax, messageMax + 1} {
		f.Add([]byte("seven b"), size, true)
		f.Add([]byte("seven b"), size, false)
	}
	api := New(config.Config{Limits: config.Limits{Message: messageMax, BodiesInFlight: messageMax}}, slog.New(slog.DiscardHandler), Options{})
	f.Fuzz(func(t *testing.T, pattern []byte, size uint32, known bool) {
		size %= 2 * messageMax
		sent := bytes.Repeat(append(pattern, '.'), int(size)/(len(pattern)+1)+1)[:size]
		who, limit := access.Principal{}, inflight.Small
		if known {
			who, limit = access.Admin(), messageMax
		}
		share := api.Reserve(who, access.ScopeClient)
		defer share.Release()
		got, err := share.Read(t.Context(), iotest.DataErrReader(bytes.NewReader(sent)), func(int) {})
		if fits := len(sent) <= limit; fault.TooLarge.Is(err) == fits || (fits && !bytes.Equal(got, sent)) {
			t.Errorf("%d bytes with a limit of %d came as %d, %v", len(sent), limit, len(got), err)
		}
	})
}
