package cli

import _ "github.com/groundwall/groundwall/plugin/internal/base/headroom" // paces garbage collection for the whole command
