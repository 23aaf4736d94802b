# The library is linked from the objects of the programs, so that nothing is compiled twice. That
# costs the programs nothing: with LTO their code is generated as they are linked, for a program.
SHAREABLE = -fPIC -fno-semantic-interposition
override CFLAGS += $(SHAREABLE)
$(FLAGS): TEXT += $(SHAREABLE)

LIBRARY = $(OUT)/libmqlab.so.0
# The recorder and its files write histories, which only the harness keeps.
CLIENTS = $(filter-out %/recorder.c %/recording.c %/stamp.c,$(wildcard conformance/client/*.c))
LIBRARY_TESTS = $(addprefix $(OUT)/library_,brokers clients idler speed)
USE_LIBRARY = $(WARNINGS) $(OPTIMIZE) $(LDFLAGS) -I. -Ilibrary -o $@ $^ -Wl,-rpath,'$$ORIGIN'

.PHONY: library
library programs: $(LIBRARY)
$(OUT)/unit: | $(LIBRARY_TESTS) $(OUT)/library_from_cpp $(OUT)/embed_example
$(OUT)/store_suite: | $(OUT)/library_clients
$(OUT)/mqlabd: $(call objects,library/host.c)

# It is never unloaded, since libuv's threads for the disk last as long as the process.
$(LIBRARY): library/exports.map \
		$(call objects,$(wildcard library/*.c broker/postgres/*.c) $(CLIENTS) $(BROKER))
	@echo "link $@"
	@$(CC) $(OPTIMIZE) $(LDFLAGS) -shared -o $@ $(filter %.o,$^) $(BROKER_LIBRARIES) \
		-Wl,-soname,$(@F),--version-script,$<,-z,nodelete

$(OUT)/embed_example: examples/embed.c $(LIBRARY)
	@$(CC) -std=c99 -pedantic $(USE_LIBRARY)

$(OUT)/library_from_cpp: tests/library/from_cpp.cpp $(LIBRARY)
	@$(CXX) -std=c++11 -pedantic $(USE_LIBRARY)

$(OUT)/library_brokers $(OUT)/library_clients: $(call objects,tests/unit/main.c)
$(LIBRARY_TESTS): $(OUT)/library_%: $(OUT)/obj/tests/library/%.o $(LIBRARY)
	@$(CC) $(USE_LIBRARY) -lcunit

build/tidy/examples/embed.c.ok: PREPROCESS += -Ilibrary
