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

// probeTimeout allows for a busy machine. A stopped runner refuses at once.
const probeTimeout = 3 * time.Second

// findRunner returns the address of the local runner that started last and is still there.
func (f *serverFlags) findRunner(ctx context.Context) string {
	token := f.givenToken()
	addresses := localAddresses(preferring(f.tokenFiles(), func(file tokenfile.File) bool { return file.Token == token }))
	fallback := urlDefault
	if f.folders() != nil && len(addresses) > 0 {
		fallback = addresses[0]
	}
	return cmp.Or(firstAlive(ctx, addresses, f.insecure), fallback)
}

// localAddresses leaves out other machines, since a token file can come with a checkout.
func localAddresses(files []tokenfile.File) []string {
	var addresses []string
	for _, file := range files {
		address := addressOf(file)
		if o, ok := origin.Parse(address); ok && origin.IsLoopback(o.WebHostname()) && !slices.Contains(addresses, address) {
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

// firstAlive asks all the addresses at once, since each stopped runner leaves a
// file behind. One that is merely slow is chosen only if no other answers.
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

// tokensFor puts the tokens written for an address first, so that the others
// are seldom shown to it. An address that the user did not give gets no token
// written for another, or a stale or planted file could collect a live runner's.
func tokensFor(address string, discovered bool, files []tokenfile.File) []string {
	var tokens []string
	for _, file := range preferring(files, func(file tokenfile.File) bool { return addressOf(file) == address }) {
		if named := addressOf(file); !discovered || named == address || named == "" {
			tokens = append(tokens, file.Token)
		}
	}
	return tokens
}

// preferring moves the files that match to the front, and otherwise keeps their order.
func preferring(files []tokenfile.File, match func(tokenfile.File) bool) []tokenfile.File {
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
