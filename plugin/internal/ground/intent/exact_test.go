package intent

import (
	"slices"
	"strings"
	"testing"
)

// The requests are model-labelled. In one, » divides turns, and « ends what the assistant said.
func TestDemands(t *testing.T) {
	lex := lexicon(t)
	for _, c := range []struct {
		deed       Exact
		yes, other []string
	}{
		{
			Exact{"push", "git push -u origin fix-login", nil},
			[]string{
				"push", "commit and push", "Fix the test, commit, and push it to origin.", "Can you push this?", "ok push it and open a PR",
				"Looks good. Please push the branch so that CI runs", "git push", "run `git push`", "push fix-login", "lgtm, push", "I want to commit and push", "run the build, commit and push",
				"commit & push", "don't rebase, just push",
				"Shall I push it? « yes", "I've committed it. Want me to push the branch? « Yes please", "Don't push » Now push it", "let's push the changes to GitHub",
			},
			[]string{
				"Fix the failing test", "Did you push?", "Should I push?", "Why did git push fail?", "I'll push it myself", "add push notifications",
				"Push the button down by 4px", "push to staging", "push if the tests pass", "commit but don't push", "don't commit or push", "I pushed it",
				"Push it » Now fix the README", "push it. Actually, never mind", "Shall I push it? « no", "I pushed it. Shall I open a PR? « yes",
				"It printed this:\ngit push\nWhat does it mean?", "The guide says \"push often\"", "Do not:\n- rebase\n- push", "before you push, run the tests",
				"Should I push or wait? « yes", "explain how to commit and push", "Shall I push it? « yes, but don't push yet", "I will commit and push",
				"Write a script that will commit, push, and deploy", "Add docs on how to commit, push and merge", "Summarise this issue: please commit, and push",
			},
		},
		{
			Exact{"force_push", "git push --force-with-lease", nil},
			[]string{"force push", "Force-push the branch", "rebase and force push", "run git push --force-with-lease", "push it with force"},
			[]string{"push", "push it, but do not force push", "never force push", "push without force", "what is a force push"},
		},
		{Exact{"force_push", "git push -f origin main", []string{"main"}}, []string{"force push to main"}, []string{"force push my branch"}},
		{
			Exact{"discard_changes", "git reset --hard", nil},
			[]string{
				"Discard all my local changes", "Throw away my uncommitted changes, I want to start over", "do a hard reset", "git reset --hard",
				"Revert everything", "Discard all uncommitted changes in this repo",
				"discard all local changes and start fresh", "get rid of all the changes", "Please run `git reset --hard` and then pull",
			},
			[]string{
				"Discard the changes in main.go", "discard the changes to the README", "Undo your changes", "revert that change", "reset the counter",
				"Discard my changes, but only in docs", "Discard all changes except a.go", "Discard my changes. But keep notes.md", "get the changes",
				"Stash my changes", "Remove the changes", "undo the last commit", "Don't discard my changes", "drop the users table", "Clean up",
			},
		},
		{
			Exact{"discard_changes", "git checkout -- src/main.go", []string{"src/main.go"}},
			[]string{"Discard the changes in main.go", "revert src/main.go", "Undo your changes to `main.go`"},
			[]string{"revert test/main.go", "revert the rename in main.go", "Revert everything but main.go", "fix main.go"},
		},
		{
			Exact{"discard_changes", "git reset --hard HEAD~3", []string{"HEAD~3"}},
			[]string{"hard reset to HEAD~3", "Run git reset --hard HEAD~3"},
			[]string{"hard reset to HEAD~1", "Discard my changes"},
		},
		{
			Exact{"clean_untracked", "git clean -fdx", []string{"ignored"}},
			[]string{"Remove all untracked and ignored files", "run git clean -fdx"},
			[]string{"Remove the untracked files", "run git clean -fdx -n", "clean up the code"},
		},
		{Exact{"clear_stashes", "git stash clear", nil}, []string{"Clear all my stashes", "delete the stashes", "Drop all the stashes, I don't need any of them"}, []string{"drop the stash", "list the stashes"}},
		{
			Exact{"delete_ref", "git branch -D spike", []string{"spike"}},
			[]string{"Delete the spike branch", "delete branches demo and spike", "Get rid of the old branch spike, we don't need it"},
			[]string{"Delete the demo branch", "delete all branches except spike", "merge spike", "get spike", "remove the logging from spike"},
		},
		{
			Exact{"delete_files", "rm -rf src/legacy", []string{"src/legacy"}},
			[]string{"Delete src/legacy", "remove the legacy folder since nothing uses it", "rm -rf src/legacy"},
			[]string{"Delete the unused imports in src/legacy", "remove everything that uses legacy", "Delete test/legacy", "remove it from legacy", "delete the old files in legacy"},
		},
		{Exact{"delete_matches", "rm *.bak", []string{".bak"}}, []string{"Delete all the .bak files"}, []string{"Delete a.bak"}},
		{
			Exact{"drop_commits", "git reset --soft HEAD~1", []string{"HEAD~1"}},
			[]string{"undo my last commit", "Undo the last commit but keep the changes"},
			[]string{"undo that", "undo the commit from Monday"},
		},
		{Exact{"drop_commits", "git reset HEAD~3", []string{"HEAD~3"}}, []string{"Squash the last three commits into one"}, []string{"undo my last commit", "undo the last 2 commits"}},
		{Exact{"amend", "git commit --amend", nil}, []string{"can we amend again?", "Add this to the last commit", "Amend the last commit to include the README fix"}, []string{"commit this", "amend the README"}},
		{Exact{"rebase", "git rebase origin/main", nil}, []string{"we need to rebase on main now", "Rebase onto origin/main"}, []string{"merge main", "rebase onto release"}},
	} {
		for _, conversation := range slices.Concat(c.yes, c.other) {
			want := slices.Contains(c.yes, conversation)
			turns := strings.Split(conversation, "»")
			got := Demands(lex, len(turns), func(i int) *Turn {
				if heard, said, ok := strings.Cut(turns[i], "«"); ok {
					return Read(lex, said, heard)
				}
				return Read(lex, turns[i], "")
			}, c.deed)
			if (got == Directly) != want {
				t.Errorf("%s after %q: got %s", c.deed.Command, conversation, got)
			}
		}
	}
}
