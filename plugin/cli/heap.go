package cli

import _ "github.com/groundwall/groundwall/plugin/internal/headroom" // paces garbage collection for the whole command
