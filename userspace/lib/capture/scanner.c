// SPDX-License-Identifier: MIT
/* Runs the module's dissector over captured frames. */
#include <ctype.h>

#include "base/error.h"
#include "frame.h"
#include "kbloom.h"
#include "shared/wire/flow.h"

constexpr size_t FLOW_BYTES = 1 << 30;
constexpr unsigned int FRAMES_A_SWEEP = 1 << 18;
constexpr unsigned int MAX_TUNNELS = 8;

struct kbloom_scanner {
	struct bloom_dissector dissector;
	struct kbloom *list;
	int link;
	void (*report)(void *context, const struct kbloom_sighting *sighting);
	void *context;
	unsigned int frames;
	unsigned int tunnels;
	bool unknown;
	int err;
	char text[3 * (BLOOM_MAX_TARGET + 1024)];
};

/* The module looks a name up byte for byte, so a slash or a colon in it must not end it here. */
static int check_host(struct kbloom *list, const u8 *name, size_t len)
{
	char text[BLOOM_MAX_HOST];

	for (size_t i = 0; i < len; i++)
		text[i] = isalnum(name[i]) || (name[i] && strchr(".-_", name[i])) ? name[i] : '!';
	return kbloom_check(list, text, len, nullptr);
}

/* No list is ever returned, since a scan wants each name once and not the packets after it. */
static u64 look_up(struct bloom_dissector *dissector, const struct bloom_name *name, u64 lists)
{
	auto scanner = container_of(dissector, struct kbloom_scanner, dissector);
	int verdict = name->protocol == BLOOM_MATCH_HTTP ?
		      kbloom_check(scanner->list, (const char *)name->text, name->len, nullptr) :
		      check_host(scanner->list, name->text, name->len);

	if (verdict < 0 && verdict != -EINVAL) {
		scanner->err = verdict;
		return 0;
	}
	bloom_printable(scanner->text, sizeof(scanner->text), name->text, name->len);
	scanner->report(scanner->context, &(struct kbloom_sighting){
		name->protocol, scanner->text, verdict < 0 ? BLOOM_CLEAR : verdict
	});
	return 0;
}

static void dissect(struct kbloom_scanner *scanner, enum kb_payload payload,
		    struct bloom_packet *packet)
{
	if (payload == KB_PAYLOAD_IP)
		bloom_dissect(&scanner->dissector, packet);
	scanner->dissector.found.cut |= payload == KB_PAYLOAD_CUT;
	scanner->unknown |= payload == KB_PAYLOAD_UNKNOWN;
}

static bool enter_tunnel(struct bloom_dissector *dissector, struct bloom_packet *packet)
{
	auto scanner = container_of(dissector, struct kbloom_scanner, dissector);
	struct bloom_packet inner = { .bytes = packet->bytes, .now = packet->now };
	enum kb_payload payload = kb_unwrap_tunnel(&inner.bytes, packet->protocol);

	if (payload == KB_PAYLOAD_NONE)
		return false;
	dissect(scanner, scanner->tunnels++ < MAX_TUNNELS ? payload : KB_PAYLOAD_UNKNOWN, &inner);
	return true;
}

int kbloom_scanner_new(struct kbloom_scanner **result, struct kbloom *list, int link,
		       void (*report)(void *context, const struct kbloom_sighting *sighting),
		       void *context)
{
	struct kbloom_scanner *scanner;

	if (!kb_knows_link(link))
		return kb_fail(-EPROTONOSUPPORT, "cannot read frames of link type %d", link);
	scanner = malloc(sizeof(*scanner));
	if (!scanner)
		return kb_explain(-ENOMEM, nullptr);
	*scanner = (struct kbloom_scanner){
		.dissector = { bloom_flows_create(FLOW_BYTES), look_up, enter_tunnel,
			       BLOOM_MATCH_NAMES },
		.list = list,
		.link = link,
		.report = report,
		.context = context,
	};
	if (!scanner->dissector.flows) {
		free(scanner);
		return kb_explain(-ENOMEM, nullptr);
	}
	*result = scanner;
	return 0;
}

int kbloom_scanner_frame(struct kbloom_scanner *scanner, const void *frame, size_t len,
			 __u32 seconds)
{
	struct bloom_packet packet = { bloom_bytes_at(frame, min_t(size_t, len, INT32_MAX)),
				       seconds };
	struct bloom_findings *found = &scanner->dissector.found;

	if (++scanner->frames % FRAMES_A_SWEEP == 0)
		bloom_flows_sweep(scanner->dissector.flows, seconds, 0);
	*found = (struct bloom_findings){};
	scanner->tunnels = 0;
	scanner->unknown = false;
	scanner->err = 0;
	dissect(scanner, kb_unwrap_frame(&packet.bytes, scanner->link), &packet);

	if (scanner->err)
		return scanner->err;
	if (found->unreadable || found->unremembered)
		return KBLOOM_FRAME_UNREADABLE;
	if (found->cut)
		return KBLOOM_FRAME_CUT;
	return scanner->unknown ? KBLOOM_FRAME_UNKNOWN : KBLOOM_FRAME_READ;
}

void kbloom_scanner_free(struct kbloom_scanner *scanner)
{
	if (scanner)
		bloom_flows_destroy(scanner->dissector.flows);
	free(scanner);
}
