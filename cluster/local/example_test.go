package local_test

import (
	"context"
	"fmt"
	"log"

	"github.com/startline/startline/cluster"
	"github.com/startline/startline/cluster/local"
)

func ExampleStart() {
	c, err := local.Start(context.Background(), cluster.Options{Nodes: 2, Kubelet: "v1.36.8"})
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()
	fmt.Println(c.Info().Nodes, "at", c.RESTConfig().Host)
}
