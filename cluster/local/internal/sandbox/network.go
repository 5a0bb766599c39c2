//go:build linux

package sandbox

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"

	"github.com/vishvananda/netlink"
)

const bridgeName = "bridge0"

// Dial connects to a TCP address, given as IP:port, from inside the sandbox.
// The connection is a plain socket: nothing relays its bytes.
func (s *Sandbox) Dial(ctx context.Context, address string) (conn net.Conn, err error) {
	err = s.enter(netNamespace, func() error {
		conn, err = new(net.Dialer).DialContext(ctx, "tcp", address)
		return err
	})
	return conn, err
}

// Listen listens on a TCP address, given as IP:port, inside the sandbox.
func (s *Sandbox) Listen(address string) (listener net.Listener, err error) {
	err = s.enter(netNamespace, func() error {
		listener, err = net.Listen("tcp", address)
		return err
	})
	return listener, err
}

// MakeRouter gives the sandbox a bridge with the given addresses, to which
// others can be plugged. It has no link to the host.
func (s *Sandbox) MakeRouter(addresses ...netip.Prefix) error {
	return s.enter(netNamespace, func() error {
		// Left to itself, a bridge changes its address as ports are added.
		attrs := netlink.NewLinkAttrs()
		attrs.Name, attrs.HardwareAddr = bridgeName, net.HardwareAddr{2, 0, 0, 0, 0, 1}
		if err := netlink.LinkAdd(&netlink.Bridge{LinkAttrs: attrs}); err != nil {
			return fmt.Errorf("creating a bridge: %w", err)
		}
		return errors.Join(linkUp("lo"), linkUp(bridgeName, addresses...), os.WriteFile("/proc/sys/net/ipv4/ip_forward", []byte("1"), 0o644))
	})
}

// Port says how a sandbox is plugged to a router.
type Port struct {
	// Name is that of the router's end of the cable.
	Name    string
	Address netip.Prefix
	Gateway netip.Addr
	// Behind is the network that the router reaches through the sandbox.
	Behind netip.Prefix
}

// Plug connects s to a router.
func (s *Sandbox) Plug(router *Sandbox, port Port) error {
	const inside = "eth0"
	return s.enter(netNamespace, func() error {
		err := router.enter(netNamespace, func() error {
			bridge, err := netlink.LinkByName(bridgeName)
			if err != nil {
				return err
			}
			attrs := netlink.NewLinkAttrs()
			attrs.Name, attrs.MasterIndex = port.Name, bridge.Attrs().Index
			cable := netlink.NewVeth(attrs)
			cable.PeerName, cable.PeerNamespace = inside, netlink.NsFd(s.namespaces["net"].Fd())
			if err := netlink.LinkAdd(cable); err != nil {
				return fmt.Errorf("creating a veth pair: %w", err)
			}
			return errors.Join(linkUp(port.Name), netlink.RouteAdd(&netlink.Route{Dst: ipNet(port.Behind), Gw: port.Address.Addr().AsSlice()}))
		})
		if err != nil {
			return err
		}
		return errors.Join(linkUp("lo"), linkUp(inside, port.Address), netlink.RouteAdd(&netlink.Route{Gw: port.Gateway.AsSlice()}))
	})
}

func linkUp(name string, addresses ...netip.Prefix) error {
	link, err := netlink.LinkByName(name)
	if err != nil {
		return fmt.Errorf("network device %s: %w", name, err)
	}
	for _, address := range addresses {
		if err := netlink.AddrAdd(link, &netlink.Addr{IPNet: ipNet(address)}); err != nil {
			return fmt.Errorf("giving %s address %s: %w", name, address, err)
		}
	}
	return netlink.LinkSetUp(link)
}

func ipNet(prefix netip.Prefix) *net.IPNet {
	return &net.IPNet{IP: prefix.Addr().AsSlice(), Mask: net.CIDRMask(prefix.Bits(), prefix.Addr().BitLen())}
}
