package main

import (
	"context"
	"fmt"
	"io"
	"net"
)

const (
	dockerBridge = "docker0"
	// dockerDesktopHost is the name by which containers reach this machine's loopback interface when Docker
	// runs in a virtual machine.
	dockerDesktopHost = "host.docker.internal"
)

// exposeToContainers returns an address at which containers can reach target, a loopback address. If Docker
// has a bridge interface, it listens there and relays connections to target until ctx ends.
func exposeToContainers(ctx context.Context, bridge, target string) (string, error) {
	if bridge == "" {
		bridge = dockerBridge
		if found, _ := net.InterfaceByName(bridge); found == nil {
			_, port, err := net.SplitHostPort(target)
			return net.JoinHostPort(dockerDesktopHost, port), err
		}
	}
	network, err := ipv4Network(bridge)
	if err != nil {
		return "", fmt.Errorf("find the bridge %s: %w", bridge, err)
	}
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: network.IP})
	if err != nil {
		return "", err
	}
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	go relay(listener, network, target)
	return listener.Addr().String(), nil
}

func ipv4Network(name string) (*net.IPNet, error) {
	bridge, err := net.InterfaceByName(name)
	if err != nil {
		return nil, err
	}
	addresses, err := bridge.Addrs()
	if err != nil {
		return nil, err
	}
	for _, address := range addresses {
		if network, ok := address.(*net.IPNet); ok && network.IP.To4() != nil {
			return network, nil
		}
	}
	return nil, fmt.Errorf("%s has no IPv4 address", name)
}

// relay forwards connections to target. It drops those from outside the bridge's network, because Linux
// accepts packets for the bridge's address on every interface.
func relay(listener *net.TCPListener, network *net.IPNet, target string) {
	for {
		client, err := listener.AcceptTCP()
		if err != nil {
			return
		}
		if from, ok := client.RemoteAddr().(*net.TCPAddr); !ok || !network.Contains(from.IP) {
			_ = client.Close()
			continue
		}
		go forward(client, target)
	}
}

// forward copies data both ways between client and target, until either side closes.
func forward(client net.Conn, target string) {
	defer client.Close()
	server, err := net.Dial("tcp", target)
	if err != nil {
		return
	}
	go func() {
		defer server.Close()
		_, _ = io.Copy(server, client)
	}()
	_, _ = io.Copy(client, server)
}
