// Generate writes labelled calls for "groundwall score --strategies".
// docs/reference/strategies.md says how they are made.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"

	"github.com/groundwall/groundwall/test/internal/calls"
)

func main() {
	var o calls.Options
	flag.Uint64Var(&o.Seed, "seed", 1, "the seed")
	flag.IntVar(&o.Count, "count", 1000, "the number of calls in each category")
	flag.StringVar(&o.Database, "database", "", "the `URL` of an empty, throwaway PostgreSQL database")
	out := flag.String("out", "", "the `folder` to write to")
	if flag.Parse(); *out == "" || o.Database == "" || o.Count < 1 || flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	if err := calls.Write(context.Background(), *out, o); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(2)
	}
}
