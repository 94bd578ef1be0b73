# make bench         measure speed beside stock OPA, and write docs/reference/speed.md
# make bench-memory  the same for memory, through a million calls
# make bench-lasting the same for recorded conversations, many tasks and long sessions;
#                    it needs GROUNDWALL_TEST_DATA, and GROUNDWALL_BENCH_RELEASE for the last release's binary
# make bench-gateway what the model gateway adds, beside a plain reverse proxy
# make bench-console the console's pages, with a million entries

BENCH := go test -vet=off -p 1 -run NONE -timeout 60m

.PHONY: bench bench-memory bench-lasting bench-gateway bench-console

bench: build
	go build -ldflags='-s -w' -o bin/opa github.com/open-policy-agent/opa
	bin/groundwall model pull
	{ $(BENCH) -bench AgainstOPA -benchtime 3s ./plugin/internal/policy/engine; \
	  $(BENCH) -bench 'Throughput|Tools|History|Shell|Replicas' -benchtime 1x ./test/bench; } | tee bin/bench.txt
	go run ./test/bench/report speed docs/reference < bin/bench.txt

bench-memory: build
	bin/groundwall model pull
	$(BENCH) -bench Memory -benchtime 1x ./test/bench | tee bin/bench-memory.txt
	go run ./test/bench/report memory docs/reference < bin/bench-memory.txt

bench-lasting: build
	bin/groundwall model pull
	$(BENCH) -bench 'Conversations|OpenTasks|Evicted|Neighbour|LongSession' -benchtime 1x ./test/bench | tee bin/bench-lasting.txt
	go run ./test/bench/report lasting docs/reference < bin/bench-lasting.txt

bench-gateway: build
	bin/groundwall model pull
	$(BENCH) -bench Gateway -benchtime 1x ./test/bench

bench-console:
	$(BENCH) -bench Pages -benchtime 1x ./plugin/internal/entrance/console
