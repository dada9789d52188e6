package cli

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/tabwire/tabwire/local/internal/cli/apiclient"
	"github.com/tabwire/tabwire/local/internal/datadir/tokenfile"
	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/origin"
)

// probeTimeout allows for a busy machine. The port of a stopped runner refuses the connection at once.
const probeTimeout = 3 * time.Second

// findRunner returns the address of the local runner that started last and is still there.
func (f *serverFlags) findRunner(ctx context.Context) string {
	token := f.givenToken()
	files := matchesFirst(f.tokenFiles(), func(file tokenfile.File) bool { return file.Token == token })
	addresses := localAddresses(files)
	fallback := urlDefault
	if f.folders().given() && len(addresses) > 0 {
		fallback = addresses[0]
	}
	return cmp.Or(firstAlive(ctx, addresses, f.insecure), fallback)
}

// localAddresses returns the loopback addresses in the files. It leaves out other machines, because a token file
// may have come with a cloned repository.
func localAddresses(files []tokenfile.File) []string {
	var addresses []string
	for _, file := range files {
		address := addressOf(file)
		o, ok := origin.Parse(address)
		if ok && origin.IsLoopback(o.WebHostname()) && !slices.Contains(addresses, address) {
			addresses = append(addresses, address)
		}
	}
	return addresses
}

func addressOf(file tokenfile.File) string {
	if file.URL != "" || file.Port == 0 {
		return file.URL
	}
	return joinAddress(false, file.BindHost, strconv.Itoa(file.Port))
}

// firstAlive returns the first address at which a runner answers, or "". It probes them all at once, since each
// stopped runner leaves a file behind. An address that times out is chosen only if no other answers.
func firstAlive(ctx context.Context, addresses []string, insecure bool) string {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	answers := make([]chan error, len(addresses))
	for i, address := range addresses {
		answers[i] = make(chan error, 1)
		go func() { answers[i] <- probe(ctx, address, insecure) }()
	}
	var slow string
	for i, address := range addresses {
		err := <-answers[i]
		// A runner with an untrusted certificate or no database is there, and its error should be seen.
		_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
		if err == nil || untrusted || fault.Unavailable.Is(err) {
			return address
		}
		if errors.Is(err, apiclient.ErrSilent) {
			slow = cmp.Or(slow, address)
		}
	}
	return slow
}

func probe(ctx context.Context, address string, insecure bool) error {
	api, err := apiclient.New(apiclient.Config{URL: address, Insecure: insecure, SilenceTimeout: probeTimeout})
	if err != nil {
		return err
	}
	defer api.Close()
	return api.Health(ctx)
}

// candidateTokens lists the tokens to try at an address. Those written for that address come first, so that it
// seldom sees the others. A discovered address never gets a token written for another, because a stale or planted
// file could then collect a live runner's token.
func candidateTokens(address string, discovered bool, files []tokenfile.File) []string {
	var tokens []string
	for _, file := range matchesFirst(files, func(file tokenfile.File) bool { return addressOf(file) == address }) {
		if named := addressOf(file); !discovered || named == address || named == "" {
			tokens = append(tokens, file.Token)
		}
	}
	return tokens
}

// matchesFirst moves the files that match to the front, and otherwise keeps their order.
func matchesFirst(files []tokenfile.File, match func(tokenfile.File) bool) []tokenfile.File {
	var first, rest []tokenfile.File
	for _, file := range files {
		if match(file) {
			first = append(first, file)
		} else {
			rest = append(rest, file)
		}
	}
	return append(first, rest...)
}
