package shell

import (
	"slices"
	"strings"

	"github.com/groundwall/groundwall/plugin/internal/effect/files"
)

var tarOptions = lazy("c,create x,extract,get t,list r,append u,update z,gzip j,bzip2 J,xz zstd a,auto-compress v,verbose " +
	"p,preserve-permissions k,keep-old-files m O,to-stdout f,file= C,directory= exclude= exclude-vcs X,exclude-from< " +
	"strip-components= wildcards no-same-owner overwrite owner= group= numeric-owner sort= mtime=")

// tar keeps what it extracts below its folder, as long as it is not given -P.
// Which names an archive holds is not known.
func tar(v *invocation, args []word) {
	if len(args) > 0 && args[0].known() && !strings.HasPrefix(args[0].pattern, "-") {
		// In the old style, each letter's value follows the whole group.
		letters, rest := args[0].text(), args[1:]
		args = nil
		for _, letter := range letters {
			if args = append(args, literal("-"+string(letter))); strings.ContainsRune("fCX", letter) && len(rest) > 0 {
				args, rest = append(args, rest[0]), rest[1:]
			}
		}
		args = slices.Concat(args, rest)
	}
	v.parse(tarOptions(), args)
	packs := v.has("c", "r", "u")
	for _, archive := range v.given["f"] {
		host, _, remote := strings.Cut(archive.pattern, ":")
		switch {
		case remote && !strings.Contains(host, "/"):
			v.network("tar with a remote archive")
		case packs:
			v.use(files.Write, false, archive)
		default:
			v.use(files.Read, false, archive)
		}
	}
	// -C holds for the names after it. Each name is taken in each folder.
	folders := []world{v.world}
	for _, folder := range v.given["C"] {
		folders = append(folders, v.enter(folders[len(folders)-1], folder))
	}
	if len(folders) > 1 && (len(v.operands) == 0 || v.movesFirst(args)) {
		folders = folders[1:]
	}
	for _, w := range folders {
		if v.world = w; packs {
			v.use(files.Read, true, v.operands...)
		} else if v.has("x") && !v.has("O") {
			v.fill(false, here.below())
			v.change(true, v.operands...)
		}
	}
}

// movesFirst reports whether the first -C of tar surely comes before the first name.
func (v *invocation) movesFirst(args []word) bool {
	folder := slices.Index(args, v.given["C"][0])
	if !v.former {
		folder = slices.IndexFunc(args, func(arg word) bool {
			return strings.HasPrefix(arg.pattern, "-C") || strings.HasPrefix(arg.pattern, "--directory")
		})
		if folder < 0 || folder > 0 && tarTakesValue(args[folder-1]) {
			return false
		}
	}
	return folder < slices.Index(args, v.operands[0])
}

// tarTakesValue reports whether an argument may be an option of tar whose value is the next.
func tarTakesValue(arg word) bool {
	text := arg.text()
	return tarOptions().options[text].mark != 0 || looksLikeOption(arg) && text[1] != '-' && strings.ContainsAny(text[len(text)-1:], "fCX")
}

func compress(v *invocation) {
	v.use(files.Read, v.has("r"), v.operands...)
	if v.has("c", "l", "t") || v.name == "zcat" {
		return
	}
	for _, name := range v.operands {
		v.use(files.Write, v.has("r"), name)
		if dot := strings.LastIndexByte(name.pattern, '.'); dot > 0 && (v.has("d") || strings.Contains(v.name, "un")) {
			v.use(files.Write, false, word{pattern: name.pattern[:dot]})
		}
	}
}

func zip(v *invocation) {
	if len(v.operands) > 0 {
		v.use(files.Write, false, v.operands[0])
		v.use(files.Read, v.has("r"), v.operands[1:]...)
	}
}

func unzip(v *invocation) {
	// After the archive's name, such an option is only the name of a member.
	late := len(v.operands) > 0 && !v.former && slices.ContainsFunc(v.args[max(slices.Index(v.args, v.operands[0]), 0):], looksLikeOption)
	if reads(v); v.has("l", "t", "p", "v") && !late {
		return
	}
	for _, folder := range orHere(v.given["d"]) {
		v.fill(false, folder.below())
	}
}
