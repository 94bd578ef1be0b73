package mcp

import "time"

// StandingTaskTTL is the life of a task that ends with its proxy, instead of expiring under it.
const StandingTaskTTL = 365 * 24 * time.Hour
