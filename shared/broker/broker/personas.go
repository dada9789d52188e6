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

// Personas lists the personas in order of id.
func (b *Broker) Personas(ctx context.Context) ([]wire.Persona, error) { return b.personas(ctx, "") }

// Persona returns one persona.
func (b *Broker) Persona(ctx context.Context, id string) (wire.Persona, error) {
	if err := wire.CheckID("personaId", id); err != nil {
		return wire.Persona{}, err
	}
	found, err := b.personas(ctx, id)
	if err != nil {
		return wire.Persona{}, err
	}
	if len(found) == 0 {
		return wire.Persona{}, fault.NotFound.New("No such persona: %s", id)
	}
	return found[0], nil
}

// personas returns the persona with this id, or all personas if id is "".
func (b *Broker) personas(ctx context.Context, id string) ([]wire.Persona, error) {
	rows, err := b.store.ListPersonas(ctx, id)
	if err != nil {
		return nil, fmt.Errorf("read the personas: %w", err)
	}
	personas := make([]wire.Persona, len(rows))
	for i, row := range rows {
		personas[i] = wire.Persona{ID: row.ID, Name: row.Name, BootPrompt: row.BootPrompt}
		if err := json.Unmarshal(row.Bindings, &personas[i].Bindings); err != nil {
			return nil, fmt.Errorf("read the personas: %w", err)
		}
	}
	return personas, nil
}

// SetPersona makes or changes a persona, and leaves its bindings alone.
func (b *Broker) SetPersona(ctx context.Context, id, name, bootPrompt string) (wire.Persona, error) {
	err := cmp.Or(
		wire.CheckID("personaId", id),
		wire.CheckName("name", name),
		b.settings.CheckBrokerText("bootPrompt", bootPrompt),
	)
	if err != nil {
		return wire.Persona{}, err
	}
	stored, err := b.store.StorePersona(ctx, store.StorePersonaParams{
		ID: id, Name: cmp.Or(name, id), BootPrompt: bootPrompt, MaxEntries: int64(b.settings.BrokerEntries),
	})
	if err != nil {
		return wire.Persona{}, err
	}
	if stored == 0 {
		return wire.Persona{}, b.settings.TooManyEntries("personas")
	}
	return b.Persona(ctx, id)
}

// RemovePersona deletes a persona and its bindings. Its running sessions continue.
func (b *Broker) RemovePersona(ctx context.Context, id string) error {
	if _, err := b.Persona(ctx, id); err != nil {
		return err
	}
	return b.store.RemovePersona(ctx, id)
}

// SetBindings replaces all of a persona's bindings. If any is invalid, nothing changes.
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
	bound := map[string]bool{}
	for _, binding := range bindings {
		if bound[binding.ServerSlug] {
			return fault.BadRequest.New("%s is bound twice", binding.ServerSlug)
		}
		bound[binding.ServerSlug] = true
		// An unchanged binding is not checked again. It may no longer fit the catalog, and that must not
		// block changes to the others.
		unchanged := func(old wire.Binding) bool { return reflect.DeepEqual(old, binding) }
		if slices.ContainsFunc(persona.Bindings, unchanged) {
			continue
		}
		if err := b.checkBinding(ctx, binding); err != nil {
			return err
		}
	}
	return b.store.SetBindings(ctx, store.SetBindingsParams{ID: personaID, Bindings: wire.Encode(bindings)})
}

// toolPattern is MCP's rule for tool names. Such a name is safe in a scope and in a host's list of allowed
// tools.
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
		wildcardAlone := tool == access.EveryTool && len(binding.ToolAllow) == 1
		if !toolPattern.MatchString(tool) && !wildcardAlone {
			return fault.BadRequest.New(
				`tool_allow has %.130q: want names of up to 128 letters, digits, _, - and dots, or "*" alone`, tool)
		}
	}
	if _, beyond := narrow(server, binding.ToolAllow); len(beyond) > 0 {
		return fault.BadRequest.New("A binding can only narrow the tools of %s, which has no %s",
			server.Slug, strings.Join(beyond, ", "))
	}
	return nil
}

// Unbind removes one binding.
func (b *Broker) Unbind(ctx context.Context, personaID, slug string) error {
	if _, err := b.Persona(ctx, personaID); err != nil {
		return err
	}
	if err := wire.CheckSlug("slug", slug); err != nil {
		return err
	}
	changed, err := b.store.Unbind(ctx, store.UnbindParams{ID: personaID, Slug: slug})
	if err != nil {
		return err
	}
	if changed == 0 {
		return fault.NotFound.New("%s has no binding to %s", personaID, slug)
	}
	return nil
}
