package agent

import (
	"bytes"
	"context"
	"crypto/rand"
	"io"
	"net"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// connected also checks that closing the client ends the server, as a node's end depends on it.
func connected(t *testing.T) *Client {
	serverIn, clientOut := io.Pipe()
	clientIn, serverOut := io.Pipe()
	go func() {
		Serve(serverIn, serverOut)
		serverOut.Close()
	}()
	client, err := Connect(t.Context(), clientIn, clientOut)
	require.NoError(t, err)
	t.Cleanup(func() {
		require.NoError(t, client.Close())
		_, err := io.Copy(io.Discard, clientIn)
		require.NoError(t, err)
	})
	return client
}

func TestRun(t *testing.T) {
	client := connected(t)
	out, err := client.Run(t.Context(), strings.NewReader("in"), `cat; echo "|$1|$2|"`, "$(echo a) b", "")
	require.NoError(t, err)
	assert.Equal(t, "in|$(echo a) b||", out)

	_, err = client.Run(t.Context(), nil, `printf 'wh\303\275\nso' >&2; (exit 3) | cat; echo unreached`)
	assert.EqualError(t, err, "exit status 3: whý\nso")

	ctx, cancel := context.WithCancel(t.Context())
	endless, err := client.Start(ctx, nil, "exec sleep 600")
	require.NoError(t, err)
	cancel()
	_, err = io.ReadAll(endless)
	assert.ErrorIs(t, err, context.Canceled)
}

func freeAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

func TestConnections(t *testing.T) {
	client, address := connected(t), freeAddress(t)
	require.NoError(t, client.Listen(t.Context(), address))
	pair := func() (dialled, accepted net.Conn) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel() // which must not end the connections
		dialled, err := client.Dial(ctx, "tcp", address)
		require.NoError(t, err)
		accepted, err = client.Accept(ctx)
		require.NoError(t, err)
		return dialled, accepted
	}
	data := make([]byte, 16<<20)
	rand.Read(data)
	send := func(conn net.Conn) {
		defer conn.Close()
		_, _ = conn.Write(data)
	}

	stalled, unread := pair()
	defer unread.Close()
	go send(stalled)

	sender, receiver := pair()
	go send(sender)
	received, err := io.ReadAll(receiver)
	require.NoError(t, err)
	assert.True(t, bytes.Equal(data, received), "all that is sent before a close arrives, beside a stalled connection")

	require.NoError(t, client.Unlisten(t.Context()))
	_, err = client.Dial(t.Context(), "tcp", address)
	assert.ErrorContains(t, err, "refused")
	_, err = client.Accept(t.Context())
	assert.ErrorContains(t, err, "closed")
}
