package shell

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"

	"github.com/groundwall/groundwall/plugin/internal/effect/files"
)

// steering matches the variables that change what the shell, the loader or a
// program of our table does.
var steering = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(_|path|cdpath|PATH|HOME|IFS|ENV|CDPATH|PWD|OLDPWD|DIRSTACK|SHELL|SHELLOPTS|FPATH|ZDOTDIR|` +
		`(GLOB|EXEC|F)IGNORE|GLOBSORT|PS[0-4]|PROMPT.*|HIST.*|MAIL.*|FUNCNAME|OPT(IND|ARG|ERR)|S?RANDOM|SECONDS|LINENO|PIPESTATUS|REPLY|` +
		`EPOCH.*|E?UID|PPID|GROUPS|BASH.*|LD_.*|DYLD_.*|GCONV_PATH|GLIBC_.*|LOCPATH|NLSPATH|MALLOC_.*|TEXTDOMAIN.*|POSIX.*|_POSIX.*|` +
		`TMPDIR|XDG_.*|(MAN)?PAGER|EDITOR|VISUAL|LESS.*|GIT_.*|SSH_.*|GNUPG.*|TAPE|TAR_.*|RSH|GZIP|BZIP2?|XZ_.*|ZSTD_.*|(UN)?ZIP(OPT)?|` +
		`GREP_OPTIONS|RIPGREP_.*|AWK.*|GAWK.*|MAGIC|SIMPLE_BACKUP_SUFFIX|VERSION_CONTROL|PATCH_.*|QUOTING_STYLE)$`)
})

var harmless = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^GIT_((AUTHOR|COMMITTER)_(NAME|EMAIL|DATE)|TERMINAL_PROMPT|OPTIONAL_LOCKS)$`)
})

// credential matches the names that credentials commonly go by.
var credential = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)TOKEN|SECRET|PASSW|CREDENTIAL|APIKEY|(^|_)(KEY|PASS|AUTH|PAT|DSN|COOKIE)($|_)|DATABASE_URL`)
})

// assign returns w with a variable set.
func (a *analysis) assign(w world, name string, value word) world {
	inert := (strings.HasSuffix(name, "PAGER") || strings.HasSuffix(name, "EDITOR")) && (value.is("cat") || value.is("true") || value.is(""))
	inert = inert || name == "TMPDIR" && !a.former && !value.opaque && strings.HasPrefix(value.pattern, "/tmp/") && !strings.Contains(value.pattern, "..")
	if !syntax.ValidName(name) || steering().MatchString(name) && !inert && !harmless().MatchString(name) {
		a.unknown("setting %s changes what later commands do", name)
	}
	if len(w.vars) >= maxVariables {
		a.unknown("the command sets more than %d variables", maxVariables)
		return w
	}
	return w.with(name, value)
}

func (a *analysis) assignment(as *syntax.Assign, w world) world {
	if as.Name == nil || as.Index != nil || as.Array != nil {
		a.unknown("arrays, and options of export or declare, are not analysed")
		return w
	}
	if as.Naked {
		return w
	}
	value := a.value(as.Value, w)
	if as.Append {
		value = a.lookup(as.Name.Value, w).join(value)
	}
	return a.assign(w, as.Name.Value, value)
}

func (a *analysis) declare(clause *syntax.DeclClause, w world) world {
	switch {
	case clause.Variant.Value != "export":
		// Attributes make later assignments fail, or evaluate them.
		a.unknown("%s is not analysed", clause.Variant.Value)
	case len(clause.Args) == 0:
		note(a, &a.facts.Secrets, "*")
	}
	after := w
	for _, as := range clause.Args {
		// All values are expanded before any is assigned.
		if set := a.assignment(as, w); as.Name != nil && !as.Naked {
			after = after.with(as.Name.Value, set.vars[as.Name.Value])
		}
	}
	return after
}

func (a *analysis) lookup(name string, w world) word {
	if value, ok := w.vars[name]; ok {
		return value
	}
	switch {
	case name == "PWD" && w.dir != "":
		return word{pattern: w.dir}
	case name == "HOME" && a.base.Home != "":
		return literal(a.base.Home)
	case name == "TMPDIR" && !a.former:
		return literal(a.temp)
	case slices.Contains([]string{"?", "$", "#", "RANDOM", "SECONDS"}, name):
		return anyNumber
	case name == "@":
		return word{opaque: true, many: true}
	case credential().MatchString(name):
		note(a, &a.facts.Secrets, name)
	}
	return anything
}

func (a *analysis) parameter(p *syntax.ParamExp, w world) word {
	// Indirection, subscripts and slices evaluate text as code.
	if p.Param == nil || p.Excl || p.Index != nil && source(p) != "${PIPESTATUS[0]}" || p.Names != 0 {
		a.unknown("%s is not analysed", source(p))
		return anything
	}
	value := a.lookup(p.Param.Value, w)
	switch {
	case p.Length:
		return anyNumber
	case p.Slice != nil:
		a.arithmetic(p.Slice.Offset, w, false)
		a.arithmetic(p.Slice.Length, w, false)
	case p.Repl != nil:
		a.operand(p.Repl.Orig, w)
		a.operand(p.Repl.With, w)
	case p.Exp != nil:
		return a.operate(p, value, a.operand(p.Exp.Word, w))
	default:
		return value
	}
	return word{opaque: true, many: value.many}
}

// operand expands the word inside ${name op word}. Between double quotes Bash
// gives single quotes there no power, whatever the parser makes of them.
func (a *analysis) operand(written *syntax.Word, w world) word {
	if written != nil {
		for _, part := range written.Parts {
			if quoted, ok := part.(*syntax.SglQuoted); ok && strings.ContainsAny(quoted.Value, "$`\\}\"") {
				a.unknown("quotes inside ${…} are not analysed")
			}
		}
	}
	return a.value(written, w)
}

func (a *analysis) operate(p *syntax.ParamExp, value, operand word) word {
	switch p.Exp.Op {
	case syntax.AssignUnset, syntax.AssignUnsetOrNull, syntax.OtherParamOps:
		a.unknown("%s is not analysed", source(p))
	case syntax.DefaultUnsetOrNull, syntax.DefaultUnset, syntax.ErrorUnset, syntax.ErrorUnsetOrNull:
		if value.is(assumedTemp) && (operand.is("/tmp") || operand == word{} && p.Exp.Op == syntax.ErrorUnsetOrNull) {
			return literal("/tmp")
		}
		if !value.opaque && value.pattern != "" && !value.is(assumedTemp) {
			return value
		}
	case syntax.RemSmallSuffix, syntax.RemLargeSuffix:
		return withoutSuffix(value, operand, p.Exp.Op == syntax.RemSmallSuffix)
	case syntax.RemLargePrefix:
		if source(p.Exp.Word) == "*/" && !strings.HasSuffix(value.pattern, "/") {
			return value.base()
		}
	default:
	}
	return word{opaque: true, many: value.many || operand.many || strings.Contains(source(p), "@")}
}

// withoutSuffix follows ${name%.ext} and ${name%.*}, where value surely ends so.
func withoutSuffix(value, suffix word, shortest bool) word {
	name := value.base().pattern
	dot := strings.LastIndexByte(name, '.')
	if value.opaque || value.many || dot < 1 || strings.HasSuffix(value.pattern, "/") || files.IsGlob(name[dot:]) ||
		strings.Trim(name[:dot], ".") == "" || strings.Contains(value.pattern, "**") {
		return word{opaque: true, many: value.many}
	}
	if suffix.is(name[dot:]) || shortest && suffix.is(".*") {
		return word{pattern: strings.TrimSuffix(value.pattern, name[dot:])}
	}
	return anything
}

// arithmetic checks that an expression holds only numbers: Bash evaluates any
// other text that it meets there, commands included.
func (a *analysis) arithmetic(expr syntax.ArithmExpr, w world, mayAssign bool) world {
	set := func(target syntax.ArithmExpr) world {
		name, ok := target.(*syntax.Word)
		if !ok || !mayAssign {
			a.unknown("an assignment inside $((…)) is not analysed")
			return w
		}
		return a.assign(w, name.Lit(), anyNumber)
	}
	switch expr := expr.(type) {
	case nil:
	case *syntax.Word:
		value := a.value(expr, w)
		if value.known() && syntax.ValidName(value.text()) {
			value = a.lookup(value.text(), w)
		}
		if digits := value.known() && strings.Trim(value.text(), "-0123456789 ") == ""; !value.number && !digits {
			a.unknown("%s is used as a number, and may be other text", source(expr))
		}
	case *syntax.ParenArithm:
		return a.arithmetic(expr.X, w, false)
	case *syntax.UnaryArithm:
		if a.arithmetic(expr.X, w, false); expr.Op == syntax.Inc || expr.Op == syntax.Dec {
			return set(expr.X)
		}
	case *syntax.BinaryArithm:
		if a.arithmetic(expr.Y, w, false); expr.Op != syntax.Assgn {
			a.arithmetic(expr.X, w, false)
		}
		if op := expr.Op.String(); strings.HasSuffix(op, "=") && !slices.Contains([]string{"==", "!=", "<=", ">="}, op) {
			return set(expr.X)
		}
	default:
		a.unknown("this arithmetic is not analysed")
	}
	return w
}

// condition follows a [[ … ]] test.
func (a *analysis) condition(expr syntax.TestExpr, w world) {
	switch expr := expr.(type) {
	case *syntax.Word:
		a.value(expr, w)
	case *syntax.ParenTest:
		a.condition(expr.X, w)
	case *syntax.UnaryTest:
		if expr.Op == syntax.TsVarSet || expr.Op == syntax.TsRefVar {
			a.unknown("the test %s evaluates its operand", expr.Op)
		}
		a.condition(expr.X, w)
	case *syntax.BinaryTest:
		numeric := slices.Contains([]string{"-eq", "-ne", "-lt", "-le", "-gt", "-ge"}, expr.Op.String())
		for _, side := range []syntax.TestExpr{expr.X, expr.Y} {
			if operand, ok := side.(*syntax.Word); ok && numeric {
				a.arithmetic(operand, w, false)
			} else {
				a.condition(side, w)
			}
		}
	}
}
