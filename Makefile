# Run `make help` for the targets.

SERIES ?= 1000000
SEED ?= 1
ROUNDS ?= 6
# A fixed count keeps the per-operation figures the same on a slow or busy machine.
# The libraries get a lower one unless BENCHTIME is set: they are many, and do not gate.
SURVEY_BENCHTIME := $(or $(BENCHTIME),30000x)
BENCHTIME ?= 100000x
# For make report: the rounds of paired timings, at least 6, and of the scale benchmarks.
PAIRED_ROUNDS ?= 15
SCALE_ROUNDS ?= 3

OUT := results/latest
BIN := results/latest/bin
BASELINE := results/baseline.txt
# Only the executor gates. What other loops allocate is their own business.
GATED := /impl=retry-
SURVEY := go -C bench/survey
VET := go -C cmd/retryvet
RECIPES := go -C docs/recipes
NESTED := ./cmd/allocgate/... ./cmd/retryvet/... ./bench/survey/...
ALL := ./... $(NESTED) ./docs/recipes/...
# These packages hold loops that are faulty on purpose.
FAULTY := /race/internal/specimen$$|/internal/executor/mutants$$
SPECIMEN_TESTS := ^Test(Client)?Specimens$$
SAVING = RETRYLAB_EVIDENCE="$(CURDIR)/$(OUT)"

GOLANGCI_VERSION := 2.12.2
ACTIONLINT_VERSION := 1.7.12
LINTERS := $(BIN)/linters-$(GOLANGCI_VERSION)-$(ACTIONLINT_VERSION)/bin
# It collects less often, for a quarter less time and about 2 GB of memory.
GOLANGCI_LINT := GOGC=400 $(LINTERS)/golangci-lint
# Its cache finds a result by the files' content, but stores their absolute paths. Shared
# between checkouts, it reports another's files, and misses their nolint lines once that is gone.
export GOLANGCI_LINT_CACHE := $(CURDIR)/$(OUT)/lint-cache/$(firstword $(shell pwd -P | cksum))

# $(call rounds,BINARY,FLAGS,FILE) runs all the benchmarks once in each round, so
# that a noisy second does not land on one implementation. A failed run stays in
# FILE, for passed or allocgate to refuse.
rounds = rm -f $(3); i=0; while [ $$i -lt $(ROUNDS) ]; do i=$$((i + 1)); \
	echo "$(3): round $$i of $(ROUNDS)"; $(1) -test.run '^$$' $(2) >> $(3) 2>&1 || break; done
passed = [ "$$(grep -c '^PASS$$' $(1))" -eq $(ROUNDS) ] || { tail $(1); exit 1; }
usable = $(BIN)/allocgate compare $(1) $(1) > /dev/null || $(BIN)/allocgate compare $(1) $(1)

VALGRIND := $(if $(filter Linux-x86_64,$(shell uname -s)-$(shell uname -m)),$(shell command -v valgrind))
INSTRUCTION_ROUNDS ?= 1
count-instructions = (cd $(1) && "$(CURDIR)/$(BIN)/allocgate" instructions -count $(INSTRUCTION_ROUNDS) \
	-bench '$(2)/story=(first-try|two-retries|cancelled-in-wait)' .)

.NOTPARALLEL:
.PHONY: all help test leaks race specimens stress bench gate baseline survey scale paired late report lint
.PHONY: allocgate out series survey-binary survey-verdicts client-verdicts survey-bench
.PHONY: tool-costs evidence instructions repeatability

all: leaks race bench ## the main job: leak checks, race stress, benchmarks and the gate

help: ## this list
	@awk -F ':.*## ' '/^[a-z]+:.*## / { printf "  make %-13s %s\n", $$1, $$2 }' Makefile
	@echo "Variables: SERIES=$(SERIES) SEED=$(SEED) for the stress, ROUNDS=$(ROUNDS) BENCHTIME=$(BENCHTIME) for benchmarks."
	@echo "Reports go to $(OUT)/."

# The tests of the nested modules read files outside them, where Go's test
# cache sees no change.
test: ## the tests that do not need -race
	go test ./...
	go test -count=1 $(NESTED)
	@[ -n "$(VALGRIND)" ] || echo "Skipped the tests of allocgate -instructions: they need valgrind on linux/amd64."

leaks: ## every outcome of the executor through leakcheck
	go test -count=1 -v -run TestNoOutcomeStartsAGoroutine ./retry

# Of the specimens it runs those that share state. make test runs the rest without the detector.
race: stress survey-verdicts ## under -race: the stress, the public packages, the HTTP soak, the recipes and the libraries
	$(SAVING) go test -race -count=1 -skip '^TestStress$$|$(SPECIMEN_TESTS)' \
		./race ./retry/... ./leakcheck/... ./internal/executor/mutants
	go test -race -count=1 -run '^TestSpecimens$$/^shared-' ./race
	$(RECIPES) test -race -count=1 ./...
	@echo "Report: $(OUT)/race.md"

specimens: out ## under -race: race.Check and race.CheckHTTP on every faulty and correct specimen
	$(SAVING) go test -race -count=1 -run '$(SPECIMEN_TESTS)' ./race

stress: out ## the -race stress alone
	@rm -f $(OUT)/race.md
	$(SAVING) go test -race -count=1 -timeout 0 -v -run '^(TestStress|TestErrIsReadAfterEverySelect)$$' ./race \
		-stress.series=$(SERIES) -stress.seed=$(SEED)

bench: gate survey-bench instructions ## benchmarks, benchstat and the allocation gate, then the survey's benchmarks, and instructions
	@echo "Reports: $(OUT)/bench.md and $(OUT)/survey-bench.md"

instructions: out allocgate ## each loop's instructions for a series, where valgrind is present
	@rm -f $(OUT)/instructions.txt
ifeq ($(VALGRIND),)
	@echo "Skipped counting instructions: it needs valgrind on linux/amd64."
else
	$(call count-instructions,bench,Series) > $(OUT)/instructions.txt
	$(call count-instructions,bench/survey,Survey) >> $(OUT)/instructions.txt
	@awk -F '[=/ ]' '/^Benchmark/ && !seen[$$3, $$5]++ { printf "%-18s %-22s %6d %s\n", $$3, $$5, $$7, "instructions" }' \
		$(OUT)/instructions.txt | sort -k1,1 -k3,3n
endif

repeatability: ## gate 30 benchmarks of the standard library 40 times, for the report (half an hour)
	go test -count=1 -timeout 0 -run TestRepeatability ./cmd/allocgate \
		-repeatability.runs 20 -repeatability.record "$(CURDIR)/results/instructions-gate.json"

gate: series ## benchmarks, benchstat and the allocation gate alone
	$(BIN)/allocgate compare -filter $(GATED) -locate -col /impl -format markdown -o $(OUT)/bench.md $(BASELINE) $(OUT)/series.txt

baseline: series ## accept today's allocations, as a change to commit
	@$(call usable,$(OUT)/series.txt)
	cp $(OUT)/series.txt $(OUT)/baseline.txt
	mv $(OUT)/baseline.txt $(BASELINE)

survey: survey-verdicts client-verdicts survey-bench ## public libraries and HTTP clients: verdicts and benchstat
	@{ cat $(OUT)/survey-verdicts.md && echo && cat $(OUT)/client-verdicts.md; } | tee $(OUT)/survey.md
	@cat $(OUT)/survey-bench.md >> $(OUT)/survey.md
	@echo "Report: $(OUT)/survey.md"

scale: survey-binary ## up to a million waiting series (minutes, and 4 GB of memory)
	@$(call rounds,$(BIN)/survey.test,-test.bench Scale -test.benchtime 1x,$(OUT)/scale.txt)
	@$(call passed,$(OUT)/scale.txt)
	@$(call rounds,$(BIN)/survey.test,-test.bench Contention -test.benchtime 1000000x,$(OUT)/contention.txt)
	@$(call passed,$(OUT)/contention.txt)
	go tool benchstat -table /series -row /impl $(OUT)/scale.txt
	go tool benchstat -col /impl $(OUT)/contention.txt

paired: survey-binary ## the executor's time over each rival's, in paired samples
	@$(call rounds,$(BIN)/survey.test,-test.bench 'Paired|Drain' -test.benchtime 30x,$(OUT)/paired.txt)
	@$(call passed,$(OUT)/paired.txt)
	go tool benchstat -table /story -row /impl -filter '.unit:"ours/theirs"' $(OUT)/paired.txt

late: out ## how often a select with no check after it starts a late attempt
	go test -run '^$$' -bench LateAttempts -benchtime 20000x ./bench > $(OUT)/late.txt
	@cat $(OUT)/late.txt

# Everything is measured into a staging directory, and moved into place at the end.
report: ## rerun everything, and regenerate results/ and REPORT.md (up to 20 minutes)
	rm -rf $(OUT)/report
	$(MAKE) evidence OUT=$(OUT)/report
	cp results/retryvet-accuracy.json results/allocgate-replays.json results/instructions-gate.json $(OUT)/report
	[ -n "$(VALGRIND)" ] || cp results/instructions.txt $(OUT)/report
	$(SURVEY) run ./report -root ../.. -from ../../$(OUT)/report

evidence: leaks race specimens client-verdicts series survey-bench late tool-costs
	$(MAKE) paired ROUNDS=$(PAIRED_ROUNDS)
	$(MAKE) scale ROUNDS=$(SCALE_ROUNDS)
	$(MAKE) instructions INSTRUCTION_ROUNDS=3

tool-costs: out
	go test -run '^$$' -bench Check -benchtime 1x -count 5 ./race > $(OUT)/check.txt
	go test -race -run '^$$' -bench Check -benchtime 1x -count 5 ./race > $(OUT)/check-race.txt
	$(VET) test -run '^$$' -bench Speed -benchtime 1x . > $(OUT)/retryvet-speed.txt
	go test -run '^$$' -bench Speed -benchtime 1x ./cmd/allocgate > $(OUT)/allocgate.txt

# One run takes all the modules, since each run analyses the standard library again.
# Only package drive has a file that needs -race.
lint: $(LINTERS)/actionlint ## build, vet, golangci-lint, retryvet and actionlint
	go build $(ALL)
	go vet $(ALL)
	$(GOLANGCI_LINT) run $(ALL)
	GOFLAGS=-race $(GOLANGCI_LINT) run ./race/internal/drive
	$(VET) build -o "$(CURDIR)/$(BIN)/retryvet"
	$(BIN)/retryvet $$(go list $(ALL) | grep -Ev '$(FAULTY)')
	$(LINTERS)/actionlint .github/workflows/*.yml

# They take minutes to compile, so where micromamba is installed they come ready built.
$(LINTERS)/actionlint:
	command -v micromamba && micromamba create -y -q -p "$(CURDIR)/$(dir $(LINTERS))" --override-channels -c conda-forge \
		golangci-lint=$(GOLANGCI_VERSION) actionlint=$(ACTIONLINT_VERSION) || { export GOBIN="$(CURDIR)/$(LINTERS)" && \
		go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(GOLANGCI_VERSION) && \
		go install github.com/rhysd/actionlint/cmd/actionlint@v$(ACTIONLINT_VERSION); }

out:
	@mkdir -p $(OUT)

allocgate:
	go build -o $(BIN)/allocgate ./cmd/allocgate

series: out allocgate
	@rm -f $(OUT)/bench.md
	go test -c -o $(BIN)/series.test ./bench
	@$(call rounds,$(BIN)/series.test,-test.bench Series -test.benchtime $(BENCHTIME),$(OUT)/series.txt)

survey-verdicts: out
	$(SAVING) $(SURVEY) test -race -count=1 -run TestVerdicts .

client-verdicts: out
	$(SAVING) $(SURVEY) test -count=1 ./clients

survey-binary: out
	$(SURVEY) test -c -o "$(CURDIR)/$(BIN)/survey.test"

survey-bench: survey-binary allocgate
	@$(call rounds,$(BIN)/survey.test,-test.bench Survey -test.benchtime $(SURVEY_BENCHTIME),$(OUT)/survey.txt)
	@$(call usable,$(OUT)/survey.txt)
	@{ printf '\n## Survey: benchstat\n\n```text\n' && go tool benchstat -col /impl $(OUT)/survey.txt && echo '```'; } > $(OUT)/survey-bench.md
