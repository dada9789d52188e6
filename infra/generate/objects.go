package main

import "github.com/invopop/jsonschema"

// These are the objects of OpenAPI 3.1, with the fields that we use.

type document struct {
	OpenAPI    string                                `json:"openapi"`
	Info       info                                  `json:"info"`
	Servers    []server                              `json:"servers"`
	Paths      map[string]map[string]operationObject `json:"paths"`
	Components components                            `json:"components"`
}

type info struct {
	Title       string `json:"title"`
	Version     string `json:"version"`
	Description string `json:"description"`
}

type server struct {
	URL string `json:"url"`
}

type components struct {
	Schemas         jsonschema.Definitions    `json:"schemas"`
	Responses       map[string]response       `json:"responses"`
	SecuritySchemes map[string]securityScheme `json:"securitySchemes"`
}

type operationObject struct {
	ID          string              `json:"operationId"`
	Tags        []string            `json:"tags"`
	Summary     string              `json:"summary"`
	Description string              `json:"description,omitempty"`
	Security    []requirement       `json:"security"`
	Parameters  []parameter         `json:"parameters,omitempty"`
	RequestBody *requestBody        `json:"requestBody,omitempty"`
	Responses   map[string]response `json:"responses"`
}

// parameter is also a reply's header, which has neither Name nor In.
type parameter struct {
	Name        string             `json:"name,omitempty"`
	In          string             `json:"in,omitempty"`
	Description string             `json:"description,omitempty"`
	Required    bool               `json:"required,omitempty"`
	Schema      *jsonschema.Schema `json:"schema"`
}

type requestBody struct {
	Required bool    `json:"required"`
	Content  content `json:"content"`
}

type response struct {
	Ref         string               `json:"$ref,omitempty"`
	Description string               `json:"description,omitempty"`
	Headers     map[string]parameter `json:"headers,omitempty"`
	Content     content              `json:"content,omitempty"`
}

type content map[string]mediaType

type mediaType struct {
	Schema *jsonschema.Schema `json:"schema,omitempty"`
}

// requirement is one way in: a scheme with its scopes, or nothing.
type requirement map[string][]string

type securityScheme struct {
	Type        string               `json:"type"`
	Description string               `json:"description"`
	Scheme      string               `json:"scheme,omitempty"`
	In          string               `json:"in,omitempty"`
	Name        string               `json:"name,omitempty"`
	Flows       map[string]oauthFlow `json:"flows,omitempty"`
}

type oauthFlow struct {
	AuthorizationURL string            `json:"authorizationUrl"`
	TokenURL         string            `json:"tokenUrl"`
	Scopes           map[string]string `json:"scopes"`
}
