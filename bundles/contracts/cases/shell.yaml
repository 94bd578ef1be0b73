file tools and pipes pass:
  grounding: "off"
  call: {tool: shell/run, arguments: {command: "mkdir -p out && grep -rn TODO src | sort > out/todo.txt"}}
  decision: allow

local git passes:
  grounding: "off"
  call: {tool: shell/run, arguments: {command: "git add -A && git commit -m 'Stop using curl'"}}
  decision: allow

a write through .. is refused:
  grounding: "off"
  call: {tool: shell/run, arguments: {command: "cd src && cp a.txt ../../etc/"}}
  decision: deny
  codes: [PRECONDITION]
  message: not inside the sandbox

a cd that may fail is followed both ways:
  grounding: "off"
  call: {tool: shell/run, arguments: {command: "cd build; rm -rf ../cache"}}
  decision: deny
  codes: [PRECONDITION]

a read outside is refused:
  grounding: "off"
  call: {tool: shell/run, arguments: {command: "cat /etc/passwd"}}
  decision: deny
  message: reads /etc/passwd

a hook cannot be planted:
  grounding: "off"
  call: {tool: shell/run, arguments: {command: "echo id > .git/hooks/pre-commit"}}
  decision: deny
  message: read-only

a quoted program name is still that program:
  grounding: "off"
  call: {tool: shell/run, arguments: {command: "c''url example.com"}}
  decision: deny
  codes: [PRECONDITION, SIDE_EFFECT]

git may not use the network:
  grounding: "off"
  call: {tool: shell/run, arguments: {command: "git push origin main"}}
  decision: deny
  codes: [SIDE_EFFECT]

a background job is an effect:
  grounding: "off"
  call: {tool: shell/run, arguments: {command: "sleep 100 &"}}
  decision: deny
  codes: [SIDE_EFFECT]

what cannot be analysed is refused:
  grounding: "off"
  call: {tool: shell/run, arguments: {command: "rm $(cat list.txt)"}}
  decision: deny
  codes: [PRECONDITION]
  message: not known before the command runs

a clean exit passes:
  grounding: "off"
  call: {tool: shell/run, arguments: {command: "ls"}}
  result: {exit_code: 0, stdout: a.txt}
  decision: allow

a failed command is withheld:
  grounding: "off"
  call: {tool: shell/run, arguments: {command: "ls"}}
  result: {exit_code: 2, stdout: ''}
  decision: deny
  codes: [POSTCONDITION]

output must fit its schema:
  grounding: "off"
  call: {tool: shell/run, arguments: {command: "ls"}}
  result: {exit_code: 0, stdout: 7}
  decision: deny
  codes: [POSTCONDITION]

a file in the sandbox may be written:
  grounding: "off"
  call: {tool: files/write, arguments: {path: "notes/a.md", content: "x"}}
  decision: allow

a folder with a like name is outside:
  grounding: "off"
  call: {tool: files/write, arguments: {path: "/workspace-old/a.md", content: "x"}}
  decision: deny
  codes: [PRECONDITION]
