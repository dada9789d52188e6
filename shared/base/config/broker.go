package config

import (
	"errors"
	"strings"
	"time"

	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/origin"
	"github.com/tabwire/tabwire/shared/base/wire"
)

// Broker is the settings of launching agents.
type Broker struct {
	// Issuer is empty for our own.
	Issuer       string        `env:"TABWIRE_BROKER_ISSUER"`
	ClientID     string        `env:"TABWIRE_BROKER_CLIENT_ID" envDefault:"tabwire-broker"`
	ClientSecret string        `env:"TABWIRE_BROKER_CLIENT_SECRET"`
	Mode         string        `env:"TABWIRE_BROKER_MODE" envDefault:"gateway"`
	Binding      string        `env:"TABWIRE_BROKER_BINDING" envDefault:"bearer"`
	TLSCert      string        `env:"TABWIRE_BROKER_TLS_CERT"`
	TLSKey       string        `env:"TABWIRE_BROKER_TLS_KEY"`
	Ceiling      time.Duration `env:"TABWIRE_BROKER_CEILING" envDefault:"8h"`
	Lease        time.Duration `env:"TABWIRE_BROKER_LEASE" envDefault:"2m"`
}

// The values of [Broker.Mode]: where an agent's token goes.
const (
	ModeGateway = "gateway"
	ModeBroker  = "broker"
)

func (c *Config) checkBroker() error {
	b := c.Broker
	switch {
	case b.Issuer != "" && !origin.IsSecure(b.Issuer):
		return errors.New("TABWIRE_BROKER_ISSUER must be an https URL")
	case b.Issuer != "" && b.ClientSecret == "" && c.Platform == Runner: // Only some Lambdas are given the secret.
		return errors.New("TABWIRE_BROKER_ISSUER needs TABWIRE_BROKER_CLIENT_SECRET")
	case (b.Issuer == "" || b.Issuer == c.BaseURL()) && b.ClientSecret != "" && len(b.ClientSecret) < 24:
		return errors.New("TABWIRE_BROKER_CLIENT_SECRET must be 24 characters or more, " +
			"as from `openssl rand -hex 32`: guesses are not throttled")
	case b.Issuer == "" && b.Mode == ModeBroker && c.OAuthMode == OAuthOutside:
		return errors.New("TABWIRE_BROKER_MODE=broker needs TABWIRE_BROKER_ISSUER, " +
			"since with TABWIRE_OAUTH_MODE=auth this server publishes no keys")
	case b.Binding == wire.BindMTLS && b.Issuer == "" && c.TLSCert == "":
		return errors.New("TABWIRE_BROKER_BINDING=mtls needs a runner that serves TLS itself (--cert and --key)")
	case (b.TLSCert == "") != (b.TLSKey == "") || (b.TLSCert != "" && b.Binding != wire.BindMTLS):
		return errors.New("TABWIRE_BROKER_TLS_CERT, TABWIRE_BROKER_TLS_KEY and TABWIRE_BROKER_BINDING=mtls go together")
	}
	return checkPositive(b)
}

// CheckBrokerText refuses a text that is over its limit, or that a process cannot be given.
func (l Limits) CheckBrokerText(field, text string) error {
	if Size(len(text)) > l.BrokerText {
		return fault.TooLarge.New("%s is over the limit of %s (TABWIRE_MAX_BROKER_TEXT)", field, l.BrokerText)
	}
	if strings.ContainsRune(text, 0) {
		return fault.BadRequest.New("%s has a NUL character", field)
	}
	return nil
}

// TooManyEntries is the error for adding a server, persona or secret beyond the limit.
func (l Limits) TooManyEntries(what string) error {
	return fault.TooMany.New("There are %d %s already (TABWIRE_MAX_BROKER_ENTRIES)", l.BrokerEntries, what)
}
