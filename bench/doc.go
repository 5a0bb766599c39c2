// Package bench holds the benchmarks that time the startline command as a whole,
// and beside it the tools that users would otherwise run. docs/performance.md
// has their figures.
package bench
