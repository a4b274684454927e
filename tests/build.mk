# SPDX-License-Identifier: MIT
# Test and benchmark programs, and the targets that run them.

objects = $(patsubst %.c,$(O)/obj/%.o,$(wildcard $1))

$(O)/obj/tests/%.o: ALL_CFLAGS += -Itests

$(O)/tests/unit: $(call objects,tests/host/unit/*.c tests/model/*.c) $(O)/libkbloom.a
	$(link) -lcmocka -lm

$(O)/tests/guest: $(call objects,tests/guest/*.c tests/host/unit/main.c) $(O)/libkbloom.a
	$(link) -lcmocka -lbpf

$(O)/tests/state-faults: $(call objects,tests/guest/state/faults.c tests/host/unit/main.c) $(O)/libkbloom.a
	$(link) -lcmocka

$(O)/tests/stress: $(call objects,tests/guest/stress/*.c) $(O)/libkbloom.a
	$(link) -pthread

$(O)/tests/fuzz: $(call objects,tests/host/fuzz/*.c) $(O)/libkbloom.a
	$(link) -fsanitize=fuzzer

$(O)/tests/%.bpf.o: tests/guest/bpf/%.bpf.c userspace/examples/bloom_kfuncs.h tests/guest/bpf/contest.h
	$(bpf)

$(O)/tests/differential: $(call objects,tests/guest/wire/*.c) $(O)/libkbloom.a
	$(link) -pthread

$(O)/tests/inject: $(O)/obj/tests/vm/inject.o $(O)/libkbloom.a
	$(link) -lpcap

$(O)/tests/bpf_map $(O)/tests/bpf_kfunc: $(O)/tests/%: $(O)/obj/tests/bench/%.o $(O)/libkbloom.a
	$(link) -lbpf

$(O)/tests/threads: $(O)/obj/tests/bench/threads.o $(O)/libkbloom.a
	$(link) -pthread

.PHONY: test-programs bench-programs
test-programs: tools examples $(addprefix $(O)/tests/,unit guest stress inject differential \
		kfuncs.bpf.o)
bench-programs: tools $(addprefix $(O)/tests/,bpf_map bpf_kfunc contest.bpf.o threads)

deps:
	@tests/setup/deps

lint: deps
	@tests/lint/run

demo: deps
	@tests/demo $(if $(LIST),"$$LIST")

test: deps
	@tests/run

test-full: deps
	@tests/run --full

stress: deps
	@tests/run --stress

fuzz: deps
	@tests/setup/deps llvm-22
	@tests/run --fuzz

bench: deps
	@tests/bench/run $(GROUP)
