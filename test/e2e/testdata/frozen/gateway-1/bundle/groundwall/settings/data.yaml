matcher: lexical
user_confirms: any
