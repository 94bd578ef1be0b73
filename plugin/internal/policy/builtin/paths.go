package builtin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"

	"github.com/open-policy-agent/opa/v1/types"

	"github.com/groundwall/groundwall/plugin/internal/base/canon"
	"github.com/groundwall/groundwall/plugin/internal/effect/files"
)

var (
	accessList = types.Named("accesses", types.NewArray(nil, types.A))
	placesTest = types.NewFunction(
		types.Args(accessList, types.Named("places", types.NewArray(nil, types.A)), types.Named("home", types.S)),
		types.Named("found", types.NewArray(nil, anyObject)))
)

var pathBuiltins = []entry{
	{
		name:        "groundwall.paths",
		description: "Returns the accesses that a file tool makes, given a path, a glob pattern or a patch, or a list of them.",
		signature:   types.NewFunction(types.Args(types.Named("names", types.A), types.Named("options", anyObject)), types.Named("facts", anyObject)),
		answer:      analyzePaths,
	},
	{
		name:        "groundwall.paths_outside",
		description: "Returns the accesses that may reach past all of the folders.",
		signature:   placesTest,
		answer:      testPlaces(files.Base.Outside),
	},
	{
		name:        "groundwall.paths_touching",
		description: "Returns the accesses that may reach one of the places.",
		signature:   placesTest,
		answer:      testPlaces(files.Base.Touching),
	},
	{
		name:        "groundwall.paths_swept",
		description: "Returns files in the places, on the gate's own machine, that patterns with ** come upon.",
		signature:   placesTest,
		purity:      volatile,
		answer: func(ctx context.Context, scene *Scene, args []any) (any, error) {
			return testPlaces(func(b files.Base, accesses []files.Access, places []string) ([]files.Access, error) {
				return b.Swept(ctx, accesses, places)
			})(ctx, scene, args)
		},
	},
	{
		name:        "groundwall.sibling_folders",
		description: "Returns the folders beside a project that hold the accesses, where a person might grant them.",
		signature: types.NewFunction(types.Args(accessList, types.Named("project", types.S), types.Named("home", types.S)),
			types.Named("folders", types.NewArray(nil, types.S))),
		answer: func(_ context.Context, _ *Scene, args []any) (any, error) {
			var accesses []files.Access
			err := canon.Bind(args[0], &accesses)
			project, _ := args[1].(string)
			home, _ := args[2].(string)
			folders := []string{}
			for _, access := range accesses {
				if folder, ok := (files.Base{Home: home}).Sibling(project, access); ok {
					folders = append(folders, folder)
				}
			}
			return folders, err
		},
	},
	{
		name:        "groundwall.follow_links",
		description: "Returns where accesses really lead on the gate's own machine.",
		signature:   types.NewFunction(types.Args(accessList), types.Named("facts", anyObject)),
		purity:      volatile,
		answer: func(ctx context.Context, _ *Scene, args []any) (any, error) {
			var accesses []files.Access
			if err := canon.Bind(args[0], &accesses); err != nil {
				return nil, err
			}
			facts := newPathFacts()
			for _, access := range accesses {
				if ctx.Err() != nil || !facts.add(files.Follow(access)) {
					break
				}
			}
			return facts, ctx.Err()
		},
	},
	{
		name:        "groundwall.path_exists",
		description: "Returns whether something may be at an absolute path on the gate's own machine.",
		signature:   types.NewFunction(types.Args(types.Named("path", types.S)), types.Named("exists", types.B)),
		purity:      volatile,
		answer: func(_ context.Context, _ *Scene, args []any) (any, error) {
			name, _ := args[0].(string)
			_, err := os.Lstat(name)
			return !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR), nil
		},
	},
}

type pathFacts struct {
	Accesses []files.Access `json:"accesses"`
	Unknown  []string       `json:"unknown"`
}

func newPathFacts() *pathFacts { return &pathFacts{[]files.Access{}, []string{}} }

// add reports whether there is room for more.
func (f *pathFacts) add(accesses []files.Access, err error) bool {
	if err != nil {
		f.Unknown = append(f.Unknown, fmt.Sprintf("%.240s", err))
	} else {
		f.Accesses = append(f.Accesses, accesses...)
	}
	if len(f.Accesses)+len(f.Unknown) > files.MaxAccesses {
		f.Accesses, f.Unknown = []files.Access{}, []string{files.ErrTooMany.Error()}
		return false
	}
	return true
}

func analyzePaths(_ context.Context, _ *Scene, args []any) (any, error) {
	var options struct {
		files.Base
		Op     files.Op `json:"op"`
		Tree   bool     `json:"tree"`
		Syntax string   `json:"syntax"`
		Deep   *bool    `json:"deep"`
	}
	if err := canon.Bind(args[1], &options); err != nil {
		return nil, err
	}
	if _, single := args[0].(string); single {
		args[0] = []any{args[0]}
	}
	facts := newPathFacts()
	names, ok := stringList(args[0])
	if !ok {
		facts.add(nil, errors.New("a path is not text"))
	}
	read := map[string]func(string) ([]files.Access, error){
		"path": func(name string) ([]files.Access, error) {
			access, err := options.Name(options.Op, name)
			access.Tree = options.Tree
			return []files.Access{access}, err
		},
		"glob": func(pattern string) ([]files.Access, error) {
			if options.Deep == nil {
				access, err := options.Glob(options.Op, pattern)
				access.Tree = options.Tree
				return []files.Access{access}, err
			}
			accesses, err := options.Filter(options.Op, pattern, *options.Deep)
			for i := range accesses {
				accesses[i].Tree = options.Tree
			}
			return accesses, err
		},
		"patch": options.Patch,
	}[cmp.Or(options.Syntax, "path")]
	for _, name := range names {
		if read == nil {
			return nil, fmt.Errorf("the syntax is path, glob or patch, not %q", options.Syntax)
		}
		if !facts.add(read(name)) {
			break
		}
	}
	return facts, nil
}

func testPlaces(test func(files.Base, []files.Access, []string) ([]files.Access, error)) func(context.Context, *Scene, []any) (any, error) {
	return func(_ context.Context, _ *Scene, args []any) (any, error) {
		var accesses []files.Access
		if err := canon.Bind(args[0], &accesses); err != nil {
			return nil, err
		}
		places, ok := stringList(args[1])
		if !ok {
			return nil, errors.New("a place is not text")
		}
		home, _ := args[2].(string)
		return test(files.Base{Home: home}, accesses, places)
	}
}
