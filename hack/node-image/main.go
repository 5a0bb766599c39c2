// Command node-image is the half of hack/node-image.sh that needs Go.
//
//	node-image binaries                 list each program's path in a node, and in the cache
//	node-image archive REF BINARY PATH  write an image whose entrypoint is BINARY, put at PATH
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path"
	"runtime"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/startline/startline/internal/components"
	"github.com/startline/startline/internal/images"
	"github.com/startline/startline/internal/witness"
)

func main() {
	err := errors.New("run hack/node-image.sh")
	switch args := os.Args[1:]; {
	case len(args) == 1 && args[0] == "binaries":
		err = listBinaries(context.Background())
	case len(args) == 4 && args[0] == "archive":
		err = writeArchive(args[1], args[2], args[3])
	}
	if err != nil {
		log.Fatal(err)
	}
}

// listBinaries gives the folder "images" to those that run in a pod.
func listBinaries(ctx context.Context) error {
	store := components.Store{Progress: os.Stderr}
	kubernetes := func(ctx context.Context, program string) (components.Binary, error) {
		return store.Kubernetes(ctx, "", program)
	}
	etcd := func(ctx context.Context, _ string) (components.Binary, error) { return store.Etcd(ctx) }
	pause := func(ctx context.Context, _ string) (components.Binary, error) {
		file, err := witness.Binary(ctx, runtime.GOARCH)
		return components.Binary{Path: file}, err
	}
	for _, group := range []struct {
		folder   string
		find     func(context.Context, string) (components.Binary, error)
		programs []string
	}{
		{"usr/bin", kubernetes, []string{"kubelet", "kubeadm"}},
		{"usr/local/bin", store.Containerd, []string{"containerd", "containerd-shim-runc-v2", "ctr"}},
		{"opt/cni/bin", store.CNI, []string{"ptp", "host-local", "loopback"}},
		{"images", kubernetes, []string{"kube-apiserver", "kube-controller-manager", "kube-scheduler"}},
		{"images", etcd, []string{"etcd"}},
		{"images", pause, []string{"pause"}},
	} {
		for _, program := range group.programs {
			binary, err := group.find(ctx, program)
			if err != nil {
				return err
			}
			fmt.Println(path.Join(group.folder, program), binary.Path)
		}
	}
	return nil
}

func writeArchive(ref, binary, entrypoint string) error {
	image, err := images.OfProgram(binary, runtime.GOARCH, v1.Config{Entrypoint: []string{entrypoint}, Env: []string{"PATH=" + path.Dir(entrypoint)}})
	if err != nil {
		return err
	}
	return images.Image{Ref: ref, Image: image}.WriteArchive(os.Stdout)
}
