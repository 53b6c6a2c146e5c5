// Package clients has the names that fake-gcs-server takes from Google's client libraries. It
// needs a few plain types to serve requests, and the libraries are most of its build.
package clients

import (
	"context"
	"errors"
	"time"
)

type (
	ACLEntity   string
	ACLRole     string
	Projection  int
	ProjectTeam struct{ ProjectNumber, Team string }
	ACLRule     struct {
		Entity        ACLEntity
		EntityID      string
		Role          ACLRole
		Domain, Email string
		ProjectTeam   *ProjectTeam
	}
	ObjectRetention struct {
		Mode        string
		RetainUntil time.Time
	}
)

const (
	ProjectionFull Projection = iota + 1
	ProjectionNoACL
)

// The rest is for Pub/Sub notifications and for Go programs' own tests. No client can be made.
type (
	Client        struct{}
	Credentials   struct{}
	PublishResult struct{}
	Message       struct {
		Data       []byte
		Attributes map[string]string
	}
)

var errNoClient = errors.New("built without Google's client libraries")

func NewClient(context.Context, ...any) (*Client, error)         { return nil, errNoClient }
func WithHTTPClient(any) any                                     { return nil }
func WithCredentials(any) any                                    { return nil }
func (*Client) Close() error                                     { return nil }
func (client *Client) Publisher(string) *Client                  { return client }
func (*Client) Publish(context.Context, *Message) *PublishResult { return nil }
func (*PublishResult) Get(context.Context) (string, error)       { return "", errNoClient }
