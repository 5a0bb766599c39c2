package nodes

import (
	"context"
	"net"
	"sync"

	"github.com/startline/startline/cluster"
)

// Listener gathers the connections that each node accepts for the registry.
type Listener struct {
	conns chan net.Conn
	open  context.Context
	close func()
}

// NewListener returns one that accepts until ctx ends or it is closed. Closing
// it calls release, once.
func NewListener(ctx context.Context, release func()) *Listener {
	open, cancel := context.WithCancel(ctx)
	return &Listener{conns: make(chan net.Conn), open: open, close: sync.OnceFunc(func() {
		cancel()
		release()
	})}
}

// Add passes on a node's connections until accept fails. It fails when the
// listener is closed or the node has ended, which the cluster reports itself.
func (l *Listener) Add(accept func(context.Context) (net.Conn, error)) {
	go func() {
		for {
			conn, err := accept(l.open)
			if err != nil {
				return
			}
			select {
			case l.conns <- conn:
			case <-l.open.Done():
				conn.Close()
			}
		}
	}()
}

// Accept implements [net.Listener].
func (l *Listener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.open.Done():
		return nil, net.ErrClosed
	}
}

// Close implements [net.Listener].
func (l *Listener) Close() error {
	l.close()
	return nil
}

// Addr implements [net.Listener].
func (l *Listener) Addr() net.Addr { return &net.UnixAddr{Net: "tcp", Name: cluster.RegistryAddress} }
