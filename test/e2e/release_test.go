package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/groundwall/groundwall/internal/harness"
)

// releaseShell runs a script in a folder of its own, with the checkout as $REPO.
func releaseShell(t *testing.T, script string) string {
	t.Helper()
	if !harness.Long() {
		t.Skip("each kind of release is a build of its own: set GROUNDWALL_TEST_LONG")
	}
	cmd := exec.CommandContext(t.Context(), "sh", "-euc", script)
	cmd.Dir, cmd.Env = t.TempDir(), append(os.Environ(), "REPO="+filepath.Clean(harness.Root()), "GROUNDWALL_MATCHER=lexical")
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	t.Logf("%s", out)
	return string(out)
}

func TestReleaseArchive(t *testing.T) {
	out := releaseShell(t, `
		make -s -C "$REPO" dist DIST="$PWD" VERSION=v0.0.1-test
		sha256sum -c *.sha256
		tar -xzf *.tar.gz --strip-components 1
		test -s completions/groundwall.zsh && test -s docs/install.md
		grep -q '==== github.com/open-policy-agent/opa: LICENSE' THIRD_PARTY_LICENSES
		bundles/bank/demo.sh ./groundwall
		./groundwall version`)
	if !strings.Contains(out, "Groundwall: v0.0.1-test\n") {
		t.Error("the binary does not know its version")
	}
}

func TestReleaseWithoutCgo(t *testing.T) {
	out := releaseShell(t, `
		CGO_ENABLED=0 go -C "$REPO" build -ldflags='-s -w' -o "$PWD/groundwall" ./cmd/groundwall
		cp -R "$REPO/bundles/bank" .
		bank/demo.sh ./groundwall
		./groundwall doctor --bundle bank --state state`)
	if !strings.Contains(out, "compiled for interpreter") {
		t.Error("it does not run on the interpreter")
	}
}

// The module's URL leads to a clone of the last commit. Go fetches it with git,
// into a module cache of its own, and the rest from the one that is at hand.
func TestReleaseFromAGitURL(t *testing.T) {
	releaseShell(t, `
		git clone -q --bare "$REPO" origin.git
		commit=$(git -C origin.git rev-parse HEAD)
		export GOPROXY="file://$(go env GOMODCACHE)/cache/download,$(go env GOPROXY)"
		export GOMODCACHE="$PWD/modules" GOBIN="$PWD" GOFLAGS="-modcacherw -trimpath" GOSUMDB=off GONOPROXY=github.com/groundwall
		export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0="url.file://$PWD/origin.git.insteadOf" GIT_CONFIG_VALUE_0=https://github.com/groundwall/groundwall
		export GIT_ALLOW_PROTOCOL=file
		go install "github.com/groundwall/groundwall/cmd/groundwall@$commit" 2>log || { cat log; exit 1; }
		cp -R "$REPO/bundles/bank" .
		bank/demo.sh ./groundwall
		./groundwall version`)
}
