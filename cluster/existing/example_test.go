package existing_test

import (
	"context"
	"fmt"
	"log"

	"github.com/startline/startline/cluster"
	"github.com/startline/startline/cluster/existing"
)

func ExampleStart() {
	c, err := existing.Start(context.Background(), cluster.Options{
		Context:         "staging",
		NodeSelector:    "pool=canary",
		ImageRepository: "registry.example.com/team/startline",
	})
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()
	_, hasLogs := c.(cluster.KubeletLogs)
	fmt.Println(c.Info().Nodes, hasLogs)
}
