syntax keyword Keyword import const type struct bundle fn kernel let var shared mut nograd indexed
syntax keyword Statement if else for in while break continue return
syntax keyword Constant true false PI INF NAN
syntax match Keyword /\v<(as|program|step|threads|yield|yields)>\ze( +[[:alnum:]_]| [-(]\S|\()/
syntax match Type /\v<(bool|[iu](8|16|32|64)|f(16|32|64)|bf16|[di]?vec[234]|d?mat[234]|vec|mat|tile\ze\<)>/
syntax match Number /\v<\d\w*(\.\d\w*)?/
syntax match PreProc /\v(^|\s)\zs\@\w+/
syntax region String start=/"/ skip=/\\./ end=/"/ oneline
syntax match Comment "//.*"
syntax region Comment start="/\*" end="\*/"
setlocal commentstring=//\ %s
