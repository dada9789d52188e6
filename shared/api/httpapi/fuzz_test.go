package httpapi

import (
	"bytes"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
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
	for _, seed := range []string{
		"", "007", "-1", "+1", "1e3", "8796093022207", "9223372036855", "true", "0", "a&n=1",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		x := &Exchange{Request: &http.Request{URL: &url.URL{RawQuery: url.Values{"n": {text}}.Encode()}}}
		checkNumber(t, x, text)
		checkFlag(t, x, text)
	})
}

func checkNumber(t *testing.T, x *Exchange, text string) {
	number, err := x.Number("n")
	if err != nil {
		isValid := len(text) <= 12 && strings.Trim(text, "0123456789") == ""
		if isValid || !fault.BadRequest.Is(err) {
			t.Errorf("the number %q is refused with %v", text, err)
		}
		return
	}
	if strings.TrimLeft(strconv.FormatInt(number, 10), "0") != strings.TrimLeft(text, "0") {
		t.Errorf("%q is read as %d", text, number)
	}
	if (time.Duration(number) * time.Millisecond).Milliseconds() != number {
		t.Errorf("%d ms overflow", number)
	}
}

func checkFlag(t *testing.T, x *Exchange, text string) {
	flag, err := x.Flag("n")
	if err != nil {
		if !fault.BadRequest.Is(err) {
			t.Errorf("the flag %q is refused with %v", text, err)
		}
		return
	}
	spellings := []string{"false", "f", "0", ""}
	if flag {
		spellings = []string{"true", "t", "1"}
	}
	if !slices.ContainsFunc(spellings, func(spelling string) bool { return strings.EqualFold(text, spelling) }) {
		t.Errorf("the flag %q is read as %v", text, flag)
	}
}

func FuzzAMessageIsReadWholeOrRefusedForItsSize(f *testing.F) {
	const messageMax = 200_000
	for _, size := range []uint32{0, inflight.Small, inflight.Small + 1, messageMax, messageMax + 1} {
		f.Add([]byte("seven b"), size, true)
		f.Add([]byte("seven b"), size, false)
	}
	settings := config.Config{Limits: config.Limits{Message: messageMax, BodiesInFlight: messageMax}}
	api := New(settings, slog.New(slog.DiscardHandler), Options{})
	f.Fuzz(func(t *testing.T, pattern []byte, size uint32, authenticated bool) {
		size %= 2 * messageMax
		sent := bytes.Repeat(append(pattern, '.'), int(size)/(len(pattern)+1)+1)[:size]
		var who access.Principal
		limit := inflight.Small
		if authenticated {
			who = access.Admin()
			limit = messageMax
		}
		share := api.Reserve(who, access.ScopeClient)
		defer share.Release()
		got, err := share.Read(t.Context(), iotest.DataErrReader(bytes.NewReader(sent)), func(int) {})
		if fits := len(sent) <= limit; fault.TooLarge.Is(err) == fits || (fits && !bytes.Equal(got, sent)) {
			t.Errorf("%d bytes with a limit of %d came as %d, %v", len(sent), limit, len(got), err)
		}
	})
}
