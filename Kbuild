# SPDX-License-Identifier: GPL-2.0
subdir-ccflags-y := -I$(src)/kmod/include -I$(src)/kmod -I$(obj)
# This has been the kernel's own dialect since 6.5.
subdir-ccflags-y += -std=gnu11 -Wno-declaration-after-statement

obj-m := bloom.o
bloom-y := $(addprefix kmod/, api.o budget.o chardev.o chardev_image.o chardev_keys.o handle.o \
	     cookie.o host.o list_api.o module.o registry.o sysfs.o)
bloom-y += $(addprefix kmod/core/, batch.o body.o counting.o expiring.o fields.o filter.o \
	     filter_image.o growing.o image.o list.o merge.o set.o set_address.o set_text.o \
	     sizing.o stage.o survey.o text.o)
bloom-y += $(addprefix kmod/net/, hook.o kfunc.o names.o packet.o reject.o reply.o rule.o)
bloom-y += kmod/shared/base/url.o
bloom-y += $(addprefix kmod/shared/wire/, dissect.o dns.o flow.o fragment.o http.o quic.o \
	     quic_crypto.o quic_packet.o reader.o reassembly.o tcp.o tls.o window.o)

ifdef CONFIG_NETFILTER_XTABLES
obj-m += xt_bloom.o
xt_bloom-y := kmod/net/xt_bloom.o
endif

# Called only between kernel_fpu_begin() and kernel_fpu_end().
bloom-$(CONFIG_X86_64) += kmod/core/avx2.o kmod/core/avx512.o kmod/shared/wire/aesni.o
CFLAGS_kmod/shared/wire/aesni.o := -msse -msse2
CFLAGS_kmod/core/avx2.o := -O3 -mavx2
CFLAGS_kmod/core/avx512.o := -O3 -mavx512f -mavx512dq -mavx512vl -mavx512bw

ifdef BLOOM_TESTS
include $(src)/tests/Kbuild
endif

# kmod/features.c explains this. Whether a symbol is exported is beyond a compiler to say.
filechk_features = LC_ALL=C $(CC) $(c_flags) -fdiagnostics-color=never \
	-fsyntax-only $< 2>&1 | \
	sed -n 's/^\(BLOOM_LACKS_[A-Z0-9_]*\):.*/$(pound)define \1/p' | sort -u; \
	grep -qsw int_active_memcg $(objtree)/Module.symvers || \
	echo '$(pound)define BLOOM_LACKS_INT_ACTIVE_MEMCG'

$(obj)/bloom_features.h: $(src)/kmod/features.c FORCE
	$(call filechk,features)

$(addprefix $(obj)/,$(bloom-y) $(xt_bloom-y) $(bloom_bench-y)): $(obj)/bloom_features.h
clean-files := bloom_features.h
