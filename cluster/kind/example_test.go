package kind_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/startline/startline/cluster"
	"github.com/startline/startline/cluster/kind"
)

func ExampleStart() {
	c, err := kind.Start(context.Background(), cluster.Options{Kubelet: "_output/bin/kubelet", Progress: os.Stderr})
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()
	fmt.Println("running kubelet", c.Info().Components["kubelet"].Version)
}
