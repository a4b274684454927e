// SPDX-License-Identifier: MIT
/*
 * Attaches xdp_block.bpf.o for a list. "ip link set INTERFACE xdp off" removes it.
 *
 *	xdp_block xdp_block.bpf.o INTERFACE LIST
 */
#include <bpf/libbpf.h>
#include <err.h>
#include <kbloom.h>
#include <net/if.h>

int main(int argc, char **argv)
{
	struct bpf_object *object;
	struct bloom_info info;
	struct kbloom *list;
	int interface;

	if (argc != 4)
		errx(2, "usage: xdp_block OBJECT INTERFACE LIST");
	interface = if_nametoindex(argv[2]);
	if (!interface)
		err(2, "%s", argv[2]);
	if (kbloom_open(&list, argv[3], KBLOOM_READ) || kbloom_describe(list, &info))
		errx(2, "%s", kbloom_error());
	kbloom_close(list);
	if (info.kind != BLOOM_KIND_BLOCKLIST || !info.id)
		errx(2, "%s is not a blocklist in the kernel", argv[3]);

	object = bpf_object__open(argv[1]);
	if (!object || bpf_map__set_initial_value(bpf_object__find_map_by_name(object, ".data"),
						  &info.id, sizeof(info.id)))
		err(2, "%s", argv[1]);
	if (bpf_object__load(object))
		err(2, "cannot load the program; is /sys/module/bloom/parameters/kfuncs Y?");
	if (bpf_xdp_attach(interface, bpf_program__fd(bpf_object__next_program(object, NULL)), 0,
			   NULL))
		err(2, "cannot attach to %s", argv[2]);
	bpf_object__close(object);
	return 0;
}
