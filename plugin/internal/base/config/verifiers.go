package config

import (
	"errors"
	"fmt"
	"os"
	"time"
)

// Verifiers says where the solver and the databases are. The bundle's contracts
// say when they are asked.
type Verifiers struct {
	// Z3 is the solver's program: a path, or a name in PATH.
	Z3 string `mapstructure:"z3"`
	// Timeout bounds one proof, and each statement of a dry run.
	Timeout time.Duration `mapstructure:"timeout"`
	// Database is the URL of the PostgreSQL database that contracts call "default".
	Database string `mapstructure:"database"`
	// Databases are further ones.
	Databases []Database `mapstructure:"databases"`
}

// A Database is a PostgreSQL connection for dry runs.
type Database struct {
	Name string `mapstructure:"name"`
	URL  string `mapstructure:"url"`
	// URLEnv names an environment variable that holds the URL instead.
	URLEnv string `mapstructure:"url_env"`
}

// URL returns the URL of the database that contracts know by name, or "".
func (v Verifiers) URL(name string) string {
	for _, d := range v.Databases {
		switch {
		case d.Name != name:
		case d.URLEnv != "":
			return os.Getenv(d.URLEnv)
		default:
			return d.URL
		}
	}
	if name == "default" {
		return v.Database
	}
	return ""
}

func defaultVerifiers() Verifiers { return Verifiers{Z3: "z3", Timeout: 2 * time.Second} }

func (v Verifiers) validate() error {
	problems, seen := []error{positive("verifiers.timeout", v.Timeout)}, map[string]bool{"default": v.Database != ""}
	for _, d := range v.Databases {
		switch {
		case d.Name == "" || (d.URL == "") == (d.URLEnv == ""):
			problems = append(problems, errors.New("each of verifiers.databases needs a name, and one of url and url_env"))
		case seen[d.Name]:
			problems = append(problems, fmt.Errorf("verifiers.databases has %q twice", d.Name))
		}
		seen[d.Name] = true
	}
	return errors.Join(problems...)
}
