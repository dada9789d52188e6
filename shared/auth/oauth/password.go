package oauth

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/crypto/argon2"
	"golang.org/x/text/unicode/norm"

	"github.com/tabwire/tabwire/shared/auth/access"
	"github.com/tabwire/tabwire/shared/auth/oauth/internal/store"
	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/db/postgres"
)

// PasswordLengthMin is in characters.
const PasswordLengthMin = 10

// OWASP's parameters for argon2id. A stored hash names its own, so they can be raised.
const (
	argonKB     = 19 << 10
	argonPasses = 2
	argonFormat = "$argon2id$v=19$m=%d,t=%d,p=1$%s"
)

// hashing bounds the memory that a flood of logins can take.
var hashing = make(chan struct{}, 2)

func derive(password string, salt []byte, kb, passes uint32) string {
	hashing <- struct{}{}
	defer func() { <-hashing }()
	// Normalized, since a terminal and a browser may spell é differently.
	key := argon2.IDKey(norm.NFC.Bytes([]byte(password)), salt, passes, kb, 1, 32)
	return fmt.Sprintf(argonFormat, kb, passes, base64.RawStdEncoding.EncodeToString(salt)+"$"+base64.RawStdEncoding.EncodeToString(key))
}

func hashPassword(password string) string {
	return derive(password, []byte(rand.Text()), argonKB, argonPasses)
}

func passwordMatches(password, stored string) bool {
	var kb, passes uint32
	var rest string
	if _, err := fmt.Sscanf(stored, argonFormat, &kb, &passes, &rest); err != nil {
		return false
	}
	encodedSalt, _, _ := strings.Cut(rest, "$")
	salt, _ := base64.RawStdEncoding.DecodeString(encodedSalt)
	return subtle.ConstantTimeCompare([]byte(derive(password, salt, kb, passes)), []byte(stored)) == 1
}

// FirstPassword generates the owner's password if there is none, and has keep
// record it before it is in force. Otherwise it does nothing.
func (s *Server) FirstPassword(ctx context.Context, keep func(password string) error) error {
	if s.settings.Password != "" || s.outside != nil {
		return nil
	}
	if _, err := s.store.GetPassword(ctx); !postgres.NoRows(err) {
		return err
	}
	password := strings.ToLower(rand.Text()[:20])
	return s.db.InTx(ctx, func(tx postgres.Querier) error {
		first, err := store.New(tx).SetFirstPassword(ctx, hashPassword(password))
		if err != nil || first == 0 { // Another instance was quicker.
			return err
		}
		return keep(password)
	})
}

// SetPassword replaces the owner's password, lifts the throttles, and ends the console's logins and links.
func (s *Server) SetPassword(ctx context.Context, password string) error {
	if err := s.attempts.Lift(ctx); err != nil {
		return err
	}
	if s.settings.Password != "" {
		return cmp.Or[error](s.EndConsoleLogins(ctx), fault.Conflict.New(
			"The password is set by TABWIRE_PASSWORD: change it there, and restart. Any throttle on logins is lifted, and the console is logged out"))
	}
	if utf8.RuneCountInString(password) < PasswordLengthMin || len(password) > wire.NameBytesMax {
		return fault.BadRequest.New("The password must have at least %d characters, and at most %d bytes", PasswordLengthMin, wire.NameBytesMax)
	}
	hash := hashPassword(password)
	defer access.WaitForTokenCacheExpiry(s.settings.Timing)
	return s.db.InTx(ctx, func(tx postgres.Querier) error {
		q := store.New(tx)
		if err := q.SetPassword(ctx, hash); err != nil {
			return err
		}
		return q.DeleteGrantsOfClient(ctx, console.ID)
	})
}

// CheckPassword counts the attempt first, so that guesses made at once are throttled too.
func (s *Server) CheckPassword(ctx context.Context, from Source, password string) error {
	logins := attempt{"login", s.settings.Logins, "TABWIRE_MAX_LOGIN_ATTEMPTS"}
	if err := s.count(ctx, logins, from); err != nil {
		return err
	}
	stored, err := s.storedPassword(ctx)
	if err != nil {
		return err
	}
	if !passwordMatches(password, stored) {
		s.log.WarnContext(ctx, "wrong password", "address", from.Address)
		return fault.Unauthorized.New("That is not the password.")
	}
	return s.uncount(ctx, logins, from)
}

// LacksPassword is true only if it is known that none is set.
func (s *Server) LacksPassword(ctx context.Context) bool {
	if s.settings.Password != "" {
		return false
	}
	_, err := s.store.GetPassword(ctx)
	return postgres.NoRows(err)
}

func (s *Server) storedPassword(ctx context.Context) (string, error) {
	if s.settings.Password != "" {
		return s.configuredPassword(), nil
	}
	stored, err := s.store.GetPassword(ctx)
	if postgres.NoRows(err) {
		return "", fault.Unauthorized.New("This server has no password yet. Set one with: tabwire password")
	}
	return stored, err
}
