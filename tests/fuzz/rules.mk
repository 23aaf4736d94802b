# make fuzz [ONLY=name] [SECONDS=300] [JOBS=n]   runs the libFuzzer targets, JOBS at a time
# Each keeps its corpus, its log and what it finds in build/fuzz/NAME.

SECONDS = 300
FUZZ_DRIVER = tests/fuzz/main.c tests/fuzz/mutator.c
FUZZ = $(filter-out $(FUZZ_DRIVER),$(wildcard tests/fuzz/*.c)) cli/run_record.c
FUZZ_BUILD = OUT=build/fuzz CC=clang CXX=clang++ WARNINGS=-w OPTIMIZE='-O1 -gline-tables-only \
	-fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer'
FUZZ_NAMES = stomp mqtt openwire amqp http link frames selector journal scenario cases history \
	arrivals recording

# The sources whose words make each target's dictionary.
$(foreach name,stomp mqtt openwire amqp,\
	$(eval WORDS_$(name) = broker/*/$(name)*.c broker/core/*.c broker/selector/*.c))
WORDS_http = broker/*/http*.c broker/*/rest*.c broker/*/websocket*.c broker/admin/*.c
WORDS_link = broker/network/*.c broker/core/*.c
WORDS_frames = conformance/suite/*.c
WORDS_selector = broker/selector/*.c
WORDS_journal = broker/store/*.c broker/core/*.c
WORDS_scenario = scenarios/engine/*.c scenarios/course/*.c broker/base/*.c sim/costs_file.c
WORDS_cases = conformance/suite/*.c
WORDS_history = conformance/history/*.c
WORDS_arrivals = scenarios/replay/*.c
WORDS_recording = conformance/history/*.c

.PHONY: fuzz $(FUZZ_NAMES:%=fuzz-%)

fuzz:
	$(if $(filter-out $(FUZZ_NAMES),$(ONLY)),$(error ONLY takes any of: $(FUZZ_NAMES)))
	@tools/need build fuzz
	@$(MAKE) -j$(JOBS) $(FUZZ_BUILD) build/fuzz/fuzzer
	@$(MAKE) -j$(JOBS) --keep-going $(addprefix fuzz-,$(or $(ONLY),$(FUZZ_NAMES)))

$(FUZZ_NAMES:%=fuzz-%): fuzz-%:
	@tests/fuzz/run $* $(SECONDS) $(WORDS_$*)

# Of the harness it needs neither SimGrid nor the reports.
$(OUT)/fuzzer: $(call objects,$(FUZZ_DRIVER) $(FUZZ) $(BROKER) \
		$(addprefix sim/,disk.c contents.c shelf.c epochs.c costs.c costs_file.c) \
		$(filter-out sim/% reports/% scenarios/explore/% scenarios/plan/%,$(HARNESS)))
	@echo "link $@"
	@$(CXX) $(OPTIMIZE) -fsanitize=fuzzer $(LDFLAGS) -o $@ $^ $(BROKER_LIBRARIES) -lcsv

# The unit tests replay what the targets have found.
$(OUT)/unit: $(call objects,$(FUZZ))
