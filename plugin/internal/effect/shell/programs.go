package shell

import (
	"slices"
	"strings"
	"sync"

	"github.com/groundwall/groundwall/plugin/internal/effect/files"
)

// A model says what a program does with its arguments. Options are those of
// the GNU versions.
type model struct {
	group  string
	follow func(*invocation, []word)
}

// Groups returns the programs that are analysed, by group.
func Groups() map[string][]string {
	groups := map[string][]string{}
	for name, m := range programs() {
		groups[m.group] = append(groups[m.group], name)
	}
	for _, names := range groups {
		slices.Sort(names)
	}
	return groups
}

// programs is assigned in init, since its models refer back to it.
var programs func() map[string]model

func init() { programs = sync.OnceValue(table) }

// with makes a model's function from a grammar and what follows the parsing.
func with(options string, then func(*invocation)) func(*invocation, []word) {
	g := lazy(options)
	return func(v *invocation, args []word) {
		v.parse(g(), args)
		then(v)
	}
}

func table() map[string]model {
	all := map[string]model{}
	add := func(group, names string, follow func(*invocation, []word)) {
		for name := range strings.FieldsSeq(names) {
			all[name] = model{group, follow}
		}
	}
	const (
		common = "v,verbose f,force i,interactive? "
		placed = common + "t,target-directory= T,no-target-directory b,backup? S,suffix! "
	)

	add("files", "ls", with("* I,ignore= hide= w,width= T,tabsize= color? sort= time= time-style= format= block-size=", listFolder))
	add("files", "stat", with("* c,format= printf=", lists))
	add("files", "du", with("* d,max-depth= B,block-size= t,threshold= exclude= X,exclude-from< files0-from! time?", listsOrHere))
	add("files", "df", with("* B,block-size= t,type= x,exclude-type=", nothing))
	add("files", "tree", with("^ a d f i p s h u g D F C n r t v J L= I= P= dirsfirst noreport prune du gitignore charset= filelimit= o>", listsOrHere))
	add("files", "file", with("b,brief i,mime mime-type mime-encoding L,dereference h,no-dereference k,keep-going", reads))
	add("files", "realpath readlink", with("* relative-to= relative-base=", lists))
	add("files", "basename", with("a,multiple s,suffix= z,zero", basename))
	add("files", "dirname", with("z,zero", dirname))
	add("files", "mkdir", with("p,parents v,verbose m,mode=", writes))
	add("files", "touch", with("a m c,no-create h,no-dereference d,date= t= r,reference< time=", writes))
	add("files", "truncate", with("s,size= c,no-create o,io-blocks r,reference<", func(v *invocation) { writes(v); v.destroy(false, v.operands...) }))
	add("files", "tee", with("a,append i,ignore-interrupts p", func(v *invocation) { writes(v); v.out = v.in }))
	add("files", "rm unlink", with(common+"r,R,recursive d,dir I one-file-system preserve-root", remove))
	add("files", "rmdir", with("p,parents v,verbose ignore-fail-on-non-empty", remove))
	add("files", "cp", with(placed+"r,R,recursive a,archive p preserve? no-preserve= n,no-clobber u,update? d P,no-dereference "+
		"x,one-file-system reflink? sparse= parents remove-destination", transfer))
	add("files", "mv", with(placed+"n,no-clobber u,update?", transfer))
	add("files", "ln", with(placed+"s,symbolic n,no-dereference", link))
	add("files", "chmod", chmod)
	add("files", "mktemp", with("d,directory q,quiet u,dry-run t p= tmpdir? suffix=", mktemp))
	add("files", "find", find)
	add("files", "dd", dd)
	add("files", "xargs", with("+ 0,null r,no-run-if-empty t,verbose x,exit n,max-args= L,max-lines= P,max-procs= s,max-chars= I= d,delimiter=", xargs))

	add("text", "cat", with("*", concatenate))
	add("text", "less more", with("N S R F X", page))
	add("text", "head", with("* n,lines= c,bytes=", filter("c", "v", "z")))
	add("text", "tail", with("* n,lines= c,bytes= s,sleep-interval= pid=", filter("c", "v", "z")))
	add("text", "wc", with("* files0-from!", count))
	add("text", "sort", with("b,ignore-leading-blanks d,dictionary-order f,ignore-case g,general-numeric-sort h,human-numeric-sort i M,month-sort "+
		"n,numeric-sort R,random-sort r,reverse V,version-sort c,check? C m,merge s,stable u,unique z,zero-terminated k,key= "+
		"t,field-separator= S,buffer-size= parallel= o,output> T,temporary-directory>", filter()))
	add("text", "uniq", with("c,count d,repeated D i,ignore-case u,unique z f,skip-fields= s,skip-chars= w,check-chars=", readsThenWrites))
	add("text", "xxd", with("^ p r i u b e E a d l= s= c= g= o=", readsThenWrites))
	add("text", "cut", with("* b,bytes= c,characters= f,fields= d,delimiter= output-delimiter=", reads))
	add("text", "paste", with("* d,delimiters=", reads))
	add("text", "join", with("* t= o= e= a= v= j= 1= 2=", reads))
	add("text", "column", with("t,table x n e s,separator= o,output-separator= c=", reads))
	add("text", "nl", with("* b,body-numbering= s,number-separator= w,number-width= n= v= i=", reads))
	add("text", "tac rev comm cmp fold fmt expand unexpand od", with("*", reads))
	add("text", "strings", with("*", printable))
	add("text", "base64 base32", with("d,D,decode w,wrap= i,ignore-garbage", reads))
	add("text", "hexdump", with("C c b d o x v n= s= e=", reads))
	add("text", "md5sum sha1sum sha224sum sha256sum sha384sum sha512sum b2sum shasum cksum", with("* a,algorithm= c,check", reads))
	add("text", "shuf", with("n,head-count= i,input-range= r,repeat z o,output>", reads))
	add("text", "split", with("l,lines= b,bytes= n,number= C= a,suffix-length= d,numeric-suffixes? verbose", split))
	add("text", "iconv", with("f,from-code= t,to-code= c s l,list o,output>", reads))
	add("text", "diff", with("* r,recursive U= C= unified? context? color? x,exclude= X,exclude-from< I,ignore-matching-lines= "+
		"L,label= W,width= F= D= S= from-file! to-file! l,paginate!", compare))
	add("text", "patch", with("p,strip= i,input< R,reverse N,forward s,silent f,force t,batch u,unified l E b dry-run verbose "+
		"no-backup-if-mismatch F,fuzz= o,output>", patch))
	add("text", "grep egrep fgrep", with("* e,regexp= f,file< m,max-count= A,after-context= B,before-context= C,context= "+
		"d,directories= D,devices= include= exclude= exclude-dir= exclude-from< label= color,colour? binary-files= binary "+
		"r,R,recursive,dereference-recursive l,files-with-matches L,files-without-match c,count", search))
	add("text", "rg", with("* % e,regexp= f,file< m,max-count= A,after-context= B,before-context= C,context= include,g,glob,iglob= "+
		"t,type= T,type-not= type-add= r,replace= j,threads= M,max-columns= d,max-depth= E,encoding= max-filesize= color= colors= "+
		"sort= sortr= engine= context-separator= path-separator! ignore ignore-file< pre! pre-glob! hostname-bin! z,search-zip! "+
		"files l,files-with-matches c,count n,line-number i,ignore-case F,fixed-strings", search))
	add("text", "sed", with("n,quiet,silent e,expression= E,r,regexp-extended i,in-place~ s,separate z,null-data u,unbuffered posix sandbox", sed))
	add("text", "awk gawk mawk", with("+ F,field-separator= v,assign=", awk))
	add("text", "jq", jq)
	add("text", "tr seq expr sleep yes which whoami id uname nproc", prints)
	add("text", "date", with("u,utc,universal I,iso-8601~ R,rfc-email rfc-3339= d,date= r,reference<", date))

	add("archives", "tar", tar)
	add("archives", "gzip gunzip bzip2 bunzip2 xz unxz zcat", with("# c,stdout d,decompress k,keep f,force v,verbose q,quiet l,list t,test n r,recursive best fast", compress))
	add("archives", "zip", with("# r q v j u y x=", zip))
	add("archives", "unzip", with("l t p o n q v j d= x=", unzip))

	add("git", "git", git)

	add("shells", "sh bash dash zsh", with("+ c l,login e u x n o= noprofile norc", subshell))
	add("shells", "env", with("+ i,ignore-environment u,unset= 0,null", env))
	add("shells", "timeout", with("+ s,signal= k,kill-after= preserve-status foreground v,verbose", wraps(1)))
	add("shells", "nice", with("+ # n,adjustment=", wraps(0)))
	add("shells", "stdbuf", with("+ i= o= e=", wraps(0)))
	add("shells", "nohup setsid", with("+", func(v *invocation) { signals(v); v.use(files.Write, false, literal("nohup.out")); wraps(0)(v) }))

	add("system", "uptime free arch pgrep lsof", with("*", nothing))
	add("system", "ps", with("* o,format= p,pid= u,user= C= sort=", processes))
	add("system", "hostname", with("f s I i", hostname))
	add("system", "printenv", with("0,null", printenv))
	add("system", "kill pkill killall", func(v *invocation, _ []word) { signals(v) })
	return all
}
