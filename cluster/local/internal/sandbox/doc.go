// Package sandbox runs processes in Linux namespaces that cannot outlive their
// creator. It knows nothing of Kubernetes.
//
// The first process of a sandbox is a shell that waits for the end of a pipe,
// and only the creator holds the other end. However the creator dies, the pipe
// closes, the shell exits, and the kernel kills all else in its PID namespace.
// Mounts, files and network devices go with the namespaces. Only empty cgroups
// stay, for Sweep.
//
// The calling program is never run again as a helper, so it may be any program.
package sandbox
