# SPDX-License-Identifier: MIT
# The library, the tool and the examples, built into $(O).

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers \
	    -Wmissing-prototypes -Wshadow
INCLUDES := -Ikmod/include/uapi -Ikmod/include -Iuserspace/lib -Iuserspace/lib/port -Ikmod
ALL_CFLAGS = -std=gnu23 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -fPIC -fno-semantic-interposition \
	     -fno-strict-aliasing -MMD -MP $(WARNINGS) $(INCLUDES) $(CPPFLAGS) $(CFLAGS)

# The compiler's name and major version, such as "gcc 16". Clang serves fuzzers and cross builds.
COMPILER := $(shell echo __clang_major__ __GNUC__ | $(CC) -E -P - 2>/dev/null | \
		    awk '{ print $$1 + 0 ? "clang " $$1 : "gcc " $$2 }')
LEAST_VERSION := $(if $(filter clang,$(COMPILER)),22,16)

# A packager's own hardening flags take precedence, which is no reason for a warning.
HARDEN := $(if $(filter gcc,$(COMPILER)),-fhardened -Wno-hardened)

LIB_LIBS := -lsodium -lidn2 -lnettle -lpsl -lcsv -ljson-c -lmnl
CLI_LIBS := -lz -lm -pthread

LIB_SOURCES := $(wildcard kmod/shared/*.c kmod/shared/*/*.c userspace/lib/*/*.c)
ifeq ($(findstring x86_64,$(shell $(CC) -dumpmachine)),)
LIB_SOURCES := $(filter-out kmod/shared/filter/avx% %/aesni.c,$(LIB_SOURCES))
endif
ifeq ($(findstring aarch64-,$(shell $(CC) -dumpmachine)),)
LIB_SOURCES := $(filter-out %/neon.c,$(LIB_SOURCES))
endif
LIB_OBJECTS := $(LIB_SOURCES:%.c=$(O)/obj/%.o)
CLI_OBJECTS := $(patsubst %.c,$(O)/obj/%.o,$(wildcard userspace/cli/*.c))

$(O)/obj/kmod/shared/filter/avx2.o: ALL_CFLAGS += -O3 -mbmi -mavx2
$(O)/obj/kmod/shared/filter/avx512.o: ALL_CFLAGS += -O3 -mbmi -mavx512dq -mavx512vl -mavx512bw
$(O)/obj/kmod/shared/filter/neon.o: ALL_CFLAGS += -O3

$(CLI_OBJECTS): ALL_CFLAGS += $(HARDEN)

# Distributions differ in what they call libpcap's shared object.
PCAP_SONAME = $(shell readelf -d $(shell $(CC) -print-file-name=libpcap.so) | \
		      sed -n '/SONAME/ s/.*\[\(.*\)\]/\1/p')
$(O)/obj/userspace/cli/cmd_scan.o: ALL_CFLAGS += -DPCAP_SONAME='"$(PCAP_SONAME)"'

# The library's users see only what is installed: kbloom.h, by itself in a folder, and uapi.
CLIENT_OBJECTS := $(CLI_OBJECTS) $(O)/obj/userspace/xtables/libxt_bloom.o \
		  $(addprefix $(O)/obj/userspace/examples/,seen.o xdp_block.o)
$(CLIENT_OBJECTS): INCLUDES := -Ikmod/include/uapi -I$(O)/include
$(CLIENT_OBJECTS): $(O)/include/kbloom.h

$(O)/include/kbloom.h: userspace/lib/kbloom.h
	@install -D -m 444 $< $@

.PHONY: compiler
compiler:
	@$(if $(shell test 0$(lastword $(COMPILER)) -ge $(LEAST_VERSION) && echo new),:, \
		$(error bloom needs GCC 16 or later, and $(CC) is $(or $(COMPILER),missing); set CC))

$(O)/obj/%.o: %.c | compiler
	@mkdir -p $(@D)
	$(call say,CC,$<)$(CC) $(ALL_CFLAGS) -c -o $@ $<

$(O)/libkbloom.a: $(LIB_OBJECTS)
	$(call say,AR,$@)rm -f $@ && $(AR) rcs $@ $^

$(O)/libkbloom.so.0: $(LIB_OBJECTS) userspace/lib/libkbloom.map
	$(call say,LD,$@)$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(@F) \
		-Wl,--version-script=userspace/lib/libkbloom.map -o $@ $(LIB_OBJECTS) $(LIB_LIBS)

$(O)/libkbloom.so: $(O)/libkbloom.so.0
	@ln -sf $(<F) $@

link = $(call say,LD,$@)mkdir -p $(@D) && $(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIB_LIBS)

$(O)/bloomctl: $(CLI_OBJECTS) $(O)/libkbloom.a
	$(link) $(HARDEN) $(CLI_LIBS)

# For the lint: this links only if the tool needs no symbol that the library hides.
$(O)/bloomctl-shared: $(CLI_OBJECTS) $(O)/libkbloom.so.0
	$(link) $(HARDEN) $(CLI_LIBS)

# One extension has the match and the target. It links the little that it needs of libkbloom
# statically, so that iptables does not load the libraries that the rest depends on.
$(O)/xtables/libxt_bloom.so: $(O)/obj/userspace/xtables/libxt_bloom.o $(O)/libkbloom.a
	$(call say,LD,$@)mkdir -p $(@D) && $(CC) $(CFLAGS) $(LDFLAGS) -shared -o $@ $^ -lxtables \
		-Wl,--exclude-libs,ALL,--no-undefined
	@ln -sf $(@F) $(@D)/libxt_BLOOM.so

$(O)/examples/seen: $(O)/obj/userspace/examples/seen.o $(O)/libkbloom.a
	$(link)

$(O)/examples/xdp_block: $(O)/obj/userspace/examples/xdp_block.o $(O)/libkbloom.a
	$(link) -lbpf

$(O)/examples/%.bpf.o: userspace/examples/%.bpf.c userspace/examples/bloom_kfuncs.h
	$(bpf)

bpf = $(call say,BPF,$<)mkdir -p $(@D) && clang-22 -target bpf -std=gnu23 -O2 -g -Wall -Werror \
	-Iuserspace/examples -idirafter /usr/include/$(shell $(CC) -print-multiarch) -c -o $@ $<

tools: $(O)/bloomctl $(O)/libkbloom.so $(O)/xtables/libxt_bloom.so
examples: $(addprefix $(O)/examples/,seen xdp_block xdp_block.bpf.o)

-include $(shell find $(O)/obj -name '*.d' 2>/dev/null)
