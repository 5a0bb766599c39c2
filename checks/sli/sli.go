// Package sli judges whether the kubelet's startup histograms are true.
package sli

import "github.com/startline/startline/checks"

// Rubric has the checks and measures of the kubelet's startup metrics.
var Rubric = checks.Rubric{}
