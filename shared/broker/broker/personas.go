package broker

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/tabwire/tabwire/shared/auth/access"
	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/broker/broker/internal/store"
)

// Personas lists them by id.
func (b *Broker) Personas(ctx context.Context) ([]wire.Persona, error) { return b.personas(ctx, "") }

// Persona is one of them.
func (b *Broker) Persona(ctx context.Context, id string) (wire.Persona, error) {
	if err := wire.CheckID("personaId", id); err != nil {
		return wire.Persona{}, err
	}
	found, err := b.personas(ctx, id)
	if len(found) == 0 {
		return wire.Persona{}, cmp.Or(err, noSuchPersona(id))
	}
	return found[0], err
}

func noSuchPersona(id string) error {
	return fault.NotFound.New("No such persona: %s", id)
}

func (b *Broker) personas(ctx context.Context, id string) ([]wire.Persona, error) {
	rows, err := b.store.ListPersonas(ctx, id)
	personas := make([]wire.Persona, len(rows))
	for i := 0; i < len(rows) && err == nil; i++ {
		personas[i] = wire.Persona{ID: rows[i].ID, Name: rows[i].Name, BootPrompt: rows[i].BootPrompt}
		err = json.Unmarshal(rows[i].Bindings, &personas[i].Bindings)
	}
	if err != nil {
		return nil, fmt.Errorf("read the personas: %w", err)
	}
	return personas, nil
}

// SetPersona makes or changes a persona, and leaves its bindings alone.
func (b *Broker) SetPersona(ctx context.Context, id, name, bootPrompt string) (wire.Persona, error) {
	err := cmp.Or(wire.CheckID("personaId", id), wire.CheckName("name", name), b.settings.CheckBrokerText("bootPrompt", bootPrompt))
	if err != nil {
		return wire.Persona{}, err
	}
	stored, err := b.store.StorePersona(ctx, store.StorePersonaParams{
		ID: id, Name: cmp.Or(name, id), BootPrompt: bootPrompt, Most: int64(b.settings.BrokerEntries),
	})
	if stored == 0 {
		return wire.Persona{}, cmp.Or(err, b.settings.TooManyEntries("personas"))
	}
	return b.Persona(ctx, id)
}

// RemovePersona takes its bindings with it. Its running sessions go on.
func (b *Broker) RemovePersona(ctx context.Context, id string) error {
	if _, err := b.Persona(ctx, id); err != nil {
		return err
	}
	return b.store.RemovePersona(ctx, id)
}

// SetBindings replaces all of a persona's bindings, or none.
func (b *Broker) SetBindings(ctx context.Context, personaID string, bindings []wire.Binding) error {
	persona, err := b.Persona(ctx, personaID)
	switch {
	case err != nil:
		return err
	case bindings == nil:
		return fault.BadRequest.New(`The body needs "bindings": an array, which may be empty`)
	case len(bindings) > b.settings.Bindings:
		return fault.TooLarge.New("A persona has %d bindings at most (TABWIRE_MAX_BINDINGS)", b.settings.Bindings)
	}
	for i, binding := range bindings {
		if slices.ContainsFunc(bindings[:i], func(earlier wire.Binding) bool { return earlier.ServerSlug == binding.ServerSlug }) {
			return fault.BadRequest.New("%s is bound twice", binding.ServerSlug)
		}
		// One that the catalog has moved away from must not block changes to the others.
		unchanged := func(old wire.Binding) bool { return reflect.DeepEqual(old, binding) }
		if !slices.ContainsFunc(persona.Bindings, unchanged) {
			if err := b.checkBinding(ctx, binding); err != nil {
				return err
			}
		}
	}
	return b.store.SetBindings(ctx, store.SetBindingsParams{ID: personaID, Bindings: wire.Encode(bindings)})
}

// toolPattern is MCP's own, and is safe in a scope and in a host's list of allowed tools.
var toolPattern = regexp.MustCompile(`^[\w.-]{1,128}$`)

func (b *Broker) checkBinding(ctx context.Context, binding wire.Binding) error {
	if err := wire.CheckSlug("server_slug", binding.ServerSlug); err != nil {
		return err
	}
	server, err := b.Server(ctx, binding.ServerSlug)
	if fault.NotFound.Is(err) {
		return fault.BadRequest.New("%v", err)
	}
	if err != nil {
		return err
	}
	if len(binding.ToolAllow) > b.settings.Tools {
		return fault.TooLarge.New("tool_allow has over %d tools (TABWIRE_MAX_TOOLS)", b.settings.Tools)
	}
	for _, tool := range binding.ToolAllow {
		if !toolPattern.MatchString(tool) && (tool != access.EveryTool || len(binding.ToolAllow) > 1) {
			return fault.BadRequest.New(`tool_allow has %.130q: want names of up to 128 letters, digits, _, - and dots, or "*" alone`, tool)
		}
	}
	if _, beyond := narrow(server, binding.ToolAllow); len(beyond) > 0 {
		return fault.BadRequest.New("A binding can only narrow the tools of %s, which has no %s", server.Slug, strings.Join(beyond, ", "))
	}
	return nil
}

// Unbind removes one binding.
func (b *Broker) Unbind(ctx context.Context, personaID, slug string) error {
	_, err := b.Persona(ctx, personaID)
	if err = cmp.Or(err, wire.CheckSlug("slug", slug)); err != nil {
		return err
	}
	changed, err := b.store.Unbind(ctx, store.UnbindParams{ID: personaID, Slug: slug})
	if err == nil && changed == 0 {
		return fault.NotFound.New("%s has no binding to %s", personaID, slug)
	}
	return err
}
