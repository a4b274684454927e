// SPDX-License-Identifier: MIT
/* Requests that make sense, some with a byte, a size, a pointer or an allocation gone wrong. */
#include <sys/mman.h>

#include "stress.h"

#define ARENA		(1 << 18)
#define MAX_IMAGE	(1 << 16)
#define MAX_SPANS	1500
#define MAX_BANS	300
#define ENTRIES	"192.0.2.1 10.0.0.0/8 2001:db8::/32 a.example b.example/c/ @@||x.a.example^"

#define BELOW(limit)	random_below(state, limit)
#define ONCE_IN(n)	(!BELOW(n))

union argument {
	char name[BLOOM_NAME_SIZE];
	struct bloom_info info;
	struct bloom_ioc_create create;
	struct bloom_ioc_swap swap;
	struct bloom_ioc_key key;
	struct bloom_ioc_batch batch;
	struct bloom_ioc_image image;
	struct bloom_ioc_check check;
	struct bloom_ioc_bans bans;
	struct bloom_rule_spec rule;
	u8 bytes[2048];
};

/* All that the kernel may write to. Nothing is mapped around it. */
struct arena {
	struct bloom_span spans[MAX_SPANS];
	struct bloom_ban bans[MAX_BANS];
	u8 image[MAX_IMAGE];
	u8 data[ARENA];
};

static const unsigned long requests[] = {
	BLOOM_IOC_INFO, BLOOM_IOC_NEXT, BLOOM_IOC_TEST, BLOOM_IOC_TEST_BATCH, BLOOM_IOC_CHECK,
	BLOOM_IOC_RULE_NEXT, BLOOM_IOC_INSPECTION, BLOOM_IOC_DAMAGED, BLOOM_IOC_CREATE,
	BLOOM_IOC_DESTROY, BLOOM_IOC_CLEAR, BLOOM_IOC_SWAP, BLOOM_IOC_ADD, BLOOM_IOC_ADD_BATCH,
	BLOOM_IOC_REMOVE, BLOOM_IOC_REMOVE_BATCH, BLOOM_IOC_SAVE, BLOOM_IOC_LOAD, BLOOM_IOC_LOAD,
	BLOOM_IOC_RULE_ADD, BLOOM_IOC_RULE_REMOVE, BLOOM_IOC_RULE_REMOVE, BLOOM_IOC_RULE_REMOVE,
	BLOOM_IOC_RULE_SET, BLOOM_IOC_RULE_PAUSE,
	BLOOM_IOC_BAN, BLOOM_IOC_BAN, BLOOM_IOC_UNBAN, BLOOM_IOC_BAN_LIST, BLOOM_IOC_BAN_STATS,
	BLOOM_IOC_SOURCE_NEXT, BLOOM_IOC_EVENT_STATS,
	BLOOM_IOC_BIND, BLOOM_IOC_TEST_BOUND(16), BLOOM_IOC_ADD_BOUND(16), BLOOM_IOC_ADD_BOUND(70),
};

static const int documented[] = {
	EFAULT, ENOMEM, EINVAL, ENOENT, EPROTOTYPE, ENOTTY, E2BIG, ENOSPC, EDQUOT, ENOKEY, EBUSY,
	EOPNOTSUPP, EEXIST, ERANGE, EMSGSIZE, EMEDIUMTYPE, EPROTONOSUPPORT, ENODATA, EBADMSG, EXDEV,
	EAGAIN, EUCLEAN, ESRCH, ENOPKG,
};

static const char * const queries[] = {
	"192.0.2.1", "10.1.2.3", "2001:db8::1", "x.a.example", "http://b.example/c/d?e", "[::1]/",
	"",
};

static struct {
	void *data;
	size_t size;
} lists[2];

static __thread struct arena *arena;
static bool is_alone, has_faults;

void prepare_random(bool alone)
{
	struct kbloom *list;
	size_t i;

	EXPECT(enter_namespace());
	is_alone = alone;
	has_faults = alone && allow_faults();
	for (i = 0; i < ARRAY_SIZE(lists); i++) {
		list = list_of(ENTRIES, i * BLOOM_DEFAULT_ERROR);
		EXPECT(list && !kbloom_export(list, &lists[i].data, &lists[i].size));
		kbloom_close(list);
	}
}

static void prepare_thread(void)
{
	const size_t fence = 1UL << 33;
	u8 *fenced = mmap(NULL, 2 * fence, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE,
			  -1, 0);

	arena = (void *)(fenced + fence);
	EXPECT(fenced != MAP_FAILED && !mprotect(arena, sizeof(*arena), PROT_READ | PROT_WRITE));
	fill_key(arena->data, ARENA, 1);
	close(device);
	device = open("/dev/bloom", O_RDONLY);
}

static u32 any_length(u64 *state)
{
	return ONCE_IN(20) ? BELOW(BLOOM_MAX_KEY + 9) : ONCE_IN(3) ? 4 : BELOW(70);
}

static void make_params(struct bloom_params *params, u64 *state)
{
	params->kind = BELOW(4);
	params->hash = ONCE_IN(3) ? BELOW(4) : 0;
	params->expire = params->kind == BLOOM_KIND_EXPIRING ? 1 + BELOW(2) * 1000 : 0;
	params->max_bytes = params->kind == BLOOM_KIND_GROWING ? BELOW(20000) : 0;
	if (ONCE_IN(5)) {
		params->bits = BELOW(5000);
		params->hashes = BELOW(9);
	} else {
		params->capacity = BELOW(1 << BELOW(13));
		params->error = BLOOM_RATE_ONE >> BELOW(42);
	}
}

static void make_batch(struct bloom_ioc_batch *batch, u64 *state)
{
	u32 at = 0, i;

	batch->data = (uintptr_t)arena->data;
	batch->data_size = ARENA;
	batch->count = BELOW(ONCE_IN(10) ? MAX_SPANS : 80);
	batch->results = BELOW(2) * (uintptr_t)arena->image;
	if (BELOW(2)) {
		batch->key_size = any_length(state);
		return;
	}
	batch->spans = (uintptr_t)arena->spans;
	for (i = 0; i < batch->count; i++) {
		at = ONCE_IN(9) ? BELOW(ARENA / 2) : at + BELOW(40);
		arena->spans[i] = (struct bloom_span){ at, ONCE_IN(99) ? any_length(state) : 9 };
	}
}

/* A list, or some name's own image; perhaps forged, with a right checksum. */
static void make_load(struct bloom_ioc_image *load, u64 *state)
{
	struct bloom_ioc_image save = *load;
	u32 which = BELOW(6), size;

	if (BELOW(2))
		sprintf(save.name, "r%u", BELOW(6));
	if (which >= ARRAY_SIZE(lists) && !call(BLOOM_IOC_SAVE, &save)) {
		size = save.size;
	} else {
		size = lists[which % 2].size;
		memcpy(arena->image, lists[which % 2].data, size);
	}
	while (ONCE_IN(3))
		arena->image[BELOW(BELOW(2) ? size : min_t(u32, size, 130))] ^= 1 << BELOW(8);
	put_unaligned_le64(XXH64(arena->image, size - 8, 0), arena->image + size - 8);
	load->size = size;
	load->mode = BELOW(6);
	load->flags = ONCE_IN(8);
}

static void make_rule(struct bloom_rule_spec *rule, u64 *state)
{
	strcpy(rule->interface, BELOW(2) ? "" : "lo");
	rule->hook = BELOW(5);
	rule->matches = BELOW(ONCE_IN(4) ? 128 : 4);
	rule->action = BELOW(4);
	rule->mask = rule->action == BLOOM_ACTION_MARK;
	rule->flags = ONCE_IN(4) ? BELOW(8) : 0;
	rule->before = ONCE_IN(4) ? rule->id + BELOW(3) : 0;
	rule->paused_until = ONCE_IN(4) ? next_random(state) : 0;
	if (ONCE_IN(3))
		kbloom_rule_parse(rule, BELOW(2) ? "from" : "not-from", "@r1,10.0.0.0/8,::1");
	if (ONCE_IN(3))
		kbloom_rule_parse(rule, "port", "53,400-500");
}

/* Few of the bits vary, so that unbans find bans. The comments are partly what listings left. */
static void make_bans(struct bloom_ioc_bans *batch, u64 *state)
{
	batch->bans = (uintptr_t)arena->bans;
	batch->count = BELOW(ONCE_IN(4) ? MAX_BANS : 4);
	batch->comments = (uintptr_t)arena->image;
	batch->comments_size = BLOOM_COMMENT_ALIGN * BELOW(ONCE_IN(4) ? 1000 : 9);
	batch->flags = ONCE_IN(9);
	for (struct bloom_ban *ban = arena->bans; ban < arena->bans + batch->count; ban++) {
		*ban = (struct bloom_ban){ .addr[0] = 0x20, .prefix_len = 128, 1 + BELOW(3) };
		if (BELOW(2))
			memcpy(ban->addr, "\0\0\0\0\0\0\0\0\0\0\xff\xff\xc0", 13);
		ban->addr[14] = BELOW(256);
		if (ONCE_IN(9))
			ban->prefix_len = ONCE_IN(20) ? BELOW(140) : 120;
		if (ONCE_IN(batch->count + 1))
			ban->comment = BLOOM_COMMENT_ALIGN * BELOW(9);
	}
}

static void make_argument(unsigned long request, union argument *arg, u64 *state)
{
	const char *query = queries[BELOW(ARRAY_SIZE(queries))];

	sprintf(arg->name, "r%u", BELOW(6));
	switch (request) {
	case BLOOM_IOC_CREATE:
		return make_params(&arg->create.params, state);
	case BLOOM_IOC_SWAP:
		sprintf(arg->swap.other, "r%u", BELOW(6));
		return;
	case BLOOM_IOC_TEST:
	case BLOOM_IOC_ADD:
	case BLOOM_IOC_REMOVE:
		arg->key.key = (uintptr_t)arena->data + 4 * BELOW(9);
		arg->key.len = any_length(state);
		return;
	case BLOOM_IOC_CHECK:
		arg->check.query = (uintptr_t)(*query ? query : (char *)arena->data);
		arg->check.len = strlen(query) ?: any_length(state);
		return;
	case BLOOM_IOC_TEST_BATCH:
	case BLOOM_IOC_ADD_BATCH:
	case BLOOM_IOC_REMOVE_BATCH:
		return make_batch(&arg->batch, state);
	case BLOOM_IOC_SAVE:
	case BLOOM_IOC_LOAD:
		arg->image.data = (uintptr_t)arena->image;
		arg->image.size = MAX_IMAGE;
		arg->image.mode = ONCE_IN(4) * BLOOM_LOAD_TYPED;
		if (request == BLOOM_IOC_LOAD)
			make_load(&arg->image, state);
		return;
	case BLOOM_IOC_BAN:
	case BLOOM_IOC_UNBAN:
	case BLOOM_IOC_BAN_LIST:
		return make_bans(&arg->bans, state);
	case BLOOM_IOC_SOURCE_NEXT:
		while (BELOW(3))
			call(request, arg);
		return;
	case BLOOM_IOC_RULE_SET:
	case BLOOM_IOC_RULE_PAUSE:
		call(BLOOM_IOC_RULE_NEXT, arg);
		return make_rule(&arg->rule, state);
	case BLOOM_IOC_RULE_ADD:
		return make_rule(&arg->rule, state);
	case BLOOM_IOC_RULE_REMOVE:
		call(BLOOM_IOC_RULE_NEXT, arg);
	}
}

/* A pointer stays within the fence, or leaves user space. */
static void spoil(unsigned long *request, union argument *arg, u64 *state)
{
	u32 words = _IOC_SIZE(*request) / 8;
	u32 at = 8 * (ONCE_IN(9) || words <= 8 ? BELOW(words) : 8 + BELOW(words - 8));
	u64 word = get_unaligned_le64(arg->bytes + at);
	u32 bit = word >> 40 ? BELOW(2) ? BELOW(32) : 63 : BELOW(64);

	if (ONCE_IN(9))
		*request ^= 1UL << BELOW(24);
	else
		put_unaligned_le64(word ^ 1ULL << bit, arg->bytes + at);
}

static void check_added(union argument *arg)
{
	struct bloom_info info = {};

	memcpy(info.name, arg->name, sizeof(info.name));
	EXPECT(call(BLOOM_IOC_TEST, arg) == 1 || (!call(BLOOM_IOC_INFO, &info) && info.expire));
}

void random_request(u64 *state)
{
	unsigned long request = requests[BELOW(ARRAY_SIZE(requests))];
	union argument arg = {};
	int ret, fault = -1;
	size_t i = 0;

	if (!arena)
		prepare_thread();
	if (is_alone && ONCE_IN(2000))
		EXPECT(enter_namespace());
	make_argument(request, &arg, state);
	while (ONCE_IN(4) && _IOC_SIZE(request) >= 8 && _IOC_SIZE(request) <= sizeof(arg))
		spoil(&request, &arg, state);
	if (_IOC_SIZE(request) > sizeof(arg) || _IOC_TYPE(request) != BLOOM_IOC_MAGIC)
		return;

	if (has_faults && ONCE_IN(6))
		fault = arm_fault(1 + BELOW(1 << BELOW(7)));
	ret = call(request, &arg);
	if (fault >= 0)
		disarm_fault(fault);

	while (ret < 0 && documented[i] != -ret)
		if (++i == ARRAY_SIZE(documented))
			errx(1, "request %lx: %s", request, strerror(-ret));
	if (is_alone && request == BLOOM_IOC_ADD && ret >= 0)
		check_added(&arg);
}
