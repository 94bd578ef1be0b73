package cli

// ballast is never touched, so it takes no memory, but the garbage collector
// counts it as live. A gate's own heap is a few megabytes, and without this it
// would be collected every hundred calls. GOGC and GOMEMLIMIT work as usual.
var ballast = make([]byte, 32<<20) //nolint:unused // it only has to exist
