package workloads

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	maxDepth        = 64
	maxExpandedSize = 2 * MaxFileSize
)

// parseDocuments returns the documents that are not empty, with aliases and
// merge keys resolved.
func parseDocuments(data []byte) ([]*yaml.Node, *Problem) {
	if len(data) > int(MaxFileSize) {
		return nil, &Problem{Message: fmt.Sprintf("is larger than the limit of %s", MaxFileSize)}
	}
	var documents []*yaml.Node
	budget := int(maxExpandedSize)
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, syntaxProblem(err)
		}
		if !fits(&document, maxDepth, &budget) {
			return nil, &Problem{Line: document.Line, Message: fmt.Sprintf(
				"with its aliases expanded, is larger than %s or deeper than %d levels", maxExpandedSize, maxDepth)}
		}
		if root := resolve(document.Content[0]); !isNull(root) {
			documents = append(documents, root)
		}
	}
}

var syntaxError = regexp.MustCompile(`(?s)^yaml: (?:line (\d+): )?(.*)`)

func syntaxProblem(err error) *Problem {
	parts := syntaxError.FindStringSubmatch(err.Error())
	if parts == nil {
		return &Problem{Message: "is not valid YAML"}
	}
	line, _ := strconv.Atoi(parts[1])
	message := parts[2]
	if strings.Contains(message, "unknown anchor") {
		// The parser's own words quote the alias, which may be a password.
		message = "an alias has no anchor; quote any value that begins with *"
	}
	if strings.Contains(message, "cannot start any token") {
		message += "; indent with spaces, not tabs, and quote any value that begins with `, @ or %"
	}
	return &Problem{Line: line, Message: "is not valid YAML: " + message}
}

// fits takes the node's expanded size from the budget, and stops once that is spent.
func fits(node *yaml.Node, depth int, budget *int) bool {
	if node.Alias != nil {
		node = node.Alias
	}
	*budget -= 2 + len(node.Value)
	return *budget >= 0 && depth > 0 &&
		!slices.ContainsFunc(node.Content, func(below *yaml.Node) bool { return !fits(below, depth-1, budget) })
}

// resolve replaces, in place, each alias by its anchor and each merge key by its entries.
func resolve(node *yaml.Node) *yaml.Node {
	if node.Alias != nil {
		return node.Alias // an anchor comes first, so it is resolved already
	}
	for i, below := range node.Content {
		node.Content[i] = resolve(below)
	}
	if node.Kind == yaml.MappingNode && slices.ContainsFunc(node.Content, isMergeKey) {
		merge(node)
	}
	return node
}

func merge(mapping *yaml.Node) {
	present := map[string]bool{}
	for key := range entries(mapping) {
		present[key.Value] = true
	}
	var merged []*yaml.Node
	for key, value := range entries(mapping) {
		if !isMergeKey(key) || slices.ContainsFunc(asList(value), func(n *yaml.Node) bool { return n.Kind != yaml.MappingNode }) {
			merged = append(merged, key, value)
			continue
		}
		for _, source := range asList(value) {
			for key, value := range entries(source) {
				if !present[key.Value] {
					present[key.Value] = true
					merged = append(merged, key, value)
				}
			}
		}
	}
	mapping.Content = merged
}

// entries yields the keys and values of a mapping, and nothing for another node.
func entries(node *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) {
		for i := 0; node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
			if !yield(node.Content[i], node.Content[i+1]) {
				return
			}
		}
	}
}

// lookUp returns the value of a key in any letter case, or an empty node.
func lookUp(mapping *yaml.Node, name string) *yaml.Node {
	for key, value := range entries(mapping) {
		if strings.EqualFold(key.Value, name) {
			return value
		}
	}
	return &yaml.Node{}
}

// asList takes anything but a list as a list of one.
func asList(node *yaml.Node) []*yaml.Node {
	if node.Kind == yaml.SequenceNode {
		return node.Content
	}
	return []*yaml.Node{node}
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.Tag == "!!null" }

func isMergeKey(node *yaml.Node) bool { return node.Tag == "!!merge" }
