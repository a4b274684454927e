// SPDX-License-Identifier: MIT
/* The names in a capture, found by the module's own readers. */
#include <ctype.h>
#include <pcap/pcap.h>
#include <search.h>

#include "capture.h"
#include "cli.h"
#include "words.h"

/* The table is two generations of flows. One that is unused for a whole generation is dropped. */
#define GENERATION 500000

struct flow {
	struct bloom_flow_key key;
	struct bloom_reader reader;
};

struct scan {
	struct bloom_seeker seeker;
	struct kbloom *list;
	struct capture capture;
	void *flows[2];
	size_t young;
	u64 frame;
	u64 unreadable;
	enum status status;
	char text[3 * (BLOOM_MAX_TARGET + 1024)];
};

/* The module looks a name up byte for byte, so a slash or a colon in it must not end it here. */
static int check_name(struct kbloom *list, const u8 *name, size_t len)
{
	char text[BLOOM_MAX_HOST];
	size_t i;

	for (i = 0; i < len; i++)
		text[i] = isalnum(name[i]) || (name[i] && strchr(".-_", name[i])) ? name[i] : '!';
	return kbloom_check(list, text, len, NULL);
}

static bool see(struct bloom_seeker *seeker, u32 protocol, const u8 *text, size_t len,
		const struct bloom_query *query)
{
	struct scan *scan = container_of(seeker, struct scan, seeker);
	int verdict;

	if (seeker->repeated || scan->status == STATUS_ERROR)
		return false;
	verdict = protocol == BLOOM_MATCH_HTTP ?
		  kbloom_check(scan->list, (const char *)text, len, NULL) :
		  check_name(scan->list, text, len);
	if (verdict < 0 && verdict != -EINVAL) {
		scan->status = check(verdict);
		return false;
	}
	if (verdict == BLOOM_BLOCKED)
		scan->status = STATUS_OK;
	bloom_printable(scan->text, sizeof(scan->text), text, len);
	printf("%llu\t%s\t%s\t%s\n", scan->frame, match_names[__ffs64(protocol)], scan->text,
	       verdict_name(max_t(int, verdict, BLOOM_CLEAR)));
	return false;
}

static int compare_keys(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(struct bloom_flow_key));
}

static void free_flow(void *flow)
{
	bloom_reader_reset(&((struct flow *)flow)->reader, 0);
	free(flow);
}

/* Returns NULL for a segment that is not worth a flow, and an error pointer without memory. */
static struct flow *find_flow(struct scan *scan, const struct bloom_segment *segment,
			      const struct bloom_flow_key *key)
{
	struct flow **found = tfind(key, &scan->flows[0], compare_keys), *flow;

	if (found)
		return *found;
	found = tfind(key, &scan->flows[1], compare_keys);
	if (found) {
		flow = *found;
		tdelete(key, &scan->flows[1], compare_keys);
	} else {
		if (!bloom_flow_opens(segment))
			return NULL;
		flow = calloc(1, sizeof(*flow));
		if (!flow)
			return ERR_PTR(-ENOMEM);
		flow->key = *key;
		bloom_reader_reset(&flow->reader, segment->seq);
	}

	if (++scan->young % GENERATION == 0) {
		tdestroy(scan->flows[1], free_flow);
		scan->flows[1] = scan->flows[0];
		scan->flows[0] = NULL;
	}
	if (tsearch(flow, &scan->flows[0], compare_keys))
		return flow;
	free_flow(flow);
	return ERR_PTR(-ENOMEM);
}

static void scan_frame(struct scan *scan, const u8 *frame, size_t len)
{
	struct bloom_segment segment;
	struct bloom_flow_key key;
	struct flow *flow = NULL;

	scan->frame++;
	scan->seeker = (struct bloom_seeker){ see, BLOOM_MATCH_NAMES };
	if (capture_decode(&scan->capture, frame, len, &segment, &key) &&
	    bloom_flow_concerns(&segment, &key, &scan->seeker))
		flow = find_flow(scan, &segment, &key);
	if (IS_ERR(flow))
		scan->status = fail("out of memory");
	else if (flow)
		bloom_flow_read(&flow->reader, &segment, &scan->seeker);
	scan->unreadable += scan->seeker.unreadable || scan->seeker.refused;
}

static enum status scan_capture(struct scan *scan, pcap_t *pcap, const char *path)
{
	struct pcap_pkthdr *header;
	const u8 *frame;
	int ret = 0;

	scan->capture.link = pcap_datalink(pcap);
	if (!capture_knows_link(scan->capture.link))
		return fail("%s: cannot read frames of %s; capture Ethernet or raw IP", path,
			    pcap_datalink_val_to_description_or_dlt(scan->capture.link));

	scan->status = STATUS_NO_MATCH;
	while (scan->status != STATUS_ERROR && (ret = pcap_next_ex(pcap, &header, &frame)) > 0)
		scan_frame(scan, frame, header->caplen);
	if (scan->unreadable)
		fail("note: %llu frames looked like DNS, HTTP, TLS or QUIC and could not be read",
		     scan->unreadable);
	if (scan->capture.cut)
		fail("note: %llu frames were cut short and not read; capture with -s 0",
		     scan->capture.cut);
	return ret == PCAP_ERROR ? fail("%s: %s", path, pcap_geterr(pcap)) : scan->status;
}

enum status cmd_scan(const struct args *args)
{
	char message[PCAP_ERRBUF_SIZE];
	static struct scan scan;
	enum status status;
	pcap_t *pcap;

	pcap = pcap_open_offline(args->words[1], message);
	if (!pcap)
		return fail("cannot read the capture %s: %s", args->words[1], message);
	status = check(kbloom_open(&scan.list, args->words[0], KBLOOM_READ)) ?:
		 scan_capture(&scan, pcap, args->words[1]);

	tdestroy(scan.flows[0], free_flow);
	tdestroy(scan.flows[1], free_flow);
	capture_free(&scan.capture);
	kbloom_close(scan.list);
	pcap_close(pcap);
	return status;
}
