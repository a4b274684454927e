# SPDX-License-Identifier: GPL-2.0
subdir-ccflags-y := -I$(src)/kmod/include -I$(src)/kmod -I$(src)/kmod/port -I$(obj)
# This has been the kernel's own dialect since 6.5.
subdir-ccflags-y += -std=gnu11 -Wno-declaration-after-statement

obj-m := bloom.o
bloom-y := kmod/module.o kmod/shared/load.o
bloom-y += $(addprefix kmod/net/, attach.o dns_reject.o event.o event_message.o \
	     hook.o ingress.o ioctl.o judge.o kfunc.o names.o packet.o reject.o reply.o rule.o scope.o \
	     send.o)
bloom-y += $(addprefix kmod/chardev/, bans.o chardev.o image.o keys.o)
bloom-y += $(addprefix kmod/objects/, ban_api.o blocklist_api.o cookie.o filter_api.o \
	     handle.o lookup.o registry.o sysfs.o)
bloom-y += $(addprefix kmod/shared/wire/, dns.o dns_answer.o flow.o fragment.o http.o \
	     ip.o quic.o quic_crypto.o quic_packet.o reader.o reassembly.o selector.o tcp.o tls.o \
	     window.o)
bloom-y += $(addprefix kmod/shared/blocklist/, ban_listing.o ban_rebuild.o ban_table.o bans.o list.o set.o \
	     set_address.o set_text.o sources.o text.o)
bloom-y += $(addprefix kmod/shared/filter/, batch.o counting.o expiring.o filter.o filter_image.o \
	     fixed.o growing.o merge.o sizing.o stage.o survey.o)
bloom-y += $(addprefix kmod/shared/base/, body.o fields.o hash.o image.o url.o)
bloom-y += $(addprefix kmod/port/, budget.o counters.o resources.o tally.o)

ifdef CONFIG_NETFILTER_XTABLES
obj-m += xt_bloom.o
xt_bloom-y := kmod/net/xt_bloom.o
endif

# Called only between kernel_fpu_begin() and kernel_fpu_end().
bloom-$(CONFIG_X86_64) += $(addprefix kmod/shared/, filter/avx2.o filter/avx512.o wire/aesni.o)
CFLAGS_kmod/shared/wire/aesni.o := -msse -msse2
CFLAGS_kmod/shared/filter/avx2.o := -O3 -mavx2
CFLAGS_kmod/shared/filter/avx512.o := -O3 -mavx512f -mavx512dq -mavx512vl -mavx512bw
# A redzone around each 64-byte vector would overfill the stack. KASAN checks the same code as AVX2.
KASAN_SANITIZE_kmod/shared/filter/avx512.o := n

ifdef BLOOM_TESTS
include $(src)/tests/Kbuild
endif

# kmod/port/features.c explains this. Whether a symbol is exported is beyond a compiler to say.
filechk_features = LC_ALL=C $(CC) $(c_flags) -fdiagnostics-color=never \
	-fsyntax-only $< 2>&1 | \
	sed -n 's/^\(BLOOM_LACKS_[A-Z0-9_]*\):.*/$(pound)define \1/p' | sort -u; \
	grep -qsw int_active_memcg $(objtree)/Module.symvers || \
	echo '$(pound)define BLOOM_LACKS_INT_ACTIVE_MEMCG'

$(obj)/bloom_features.h: $(src)/kmod/port/features.c FORCE
	$(call filechk,features)

$(addprefix $(obj)/,$(bloom-y) $(xt_bloom-y) $(bloom_bench-y) $(bloom_traffic-y)): \
	$(obj)/bloom_features.h
clean-files := bloom_features.h
