// SPDX-License-Identifier: MIT
/*
 * Sends frames from a guest's eth0 to the router of tests/guest/network.bash.
 *
 *	inject replay CAPTURE...
 *	inject flood COUNT SOURCES	the first halves of hellos, from 198.51.100.2 upwards
 *	inject blocked COUNT		both halves of hellos for bad.example
 *	inject open COUNT		an unlisted request on each of as many connections
 *	inject options			a query for bad.example behind IPv6 extension headers
 */
#include <err.h>
#include <pcap/pcap.h>

#include "model/packets.h"

static u8 frame[16384];
static pcap_t *link_up;

static void send_frame(size_t len)
{
	static const u8 router[] = { 2, 0, 0, 0, 0, 1, 2, 0, 0, 0, 0, 2 };

	memcpy(frame, router, sizeof(router));
	if (pcap_inject(link_up, frame, len) < 0)
		errx(1, "%s", pcap_geterr(link_up));
}

/*
 * Sends a capture's frames, without VLAN tags and with the checksums that a network card would add.
 */
static void replay(const char *path)
{
	char message[PCAP_ERRBUF_SIZE];
	pcap_t *capture = pcap_open_offline(path, message);
	struct pcap_pkthdr *header;
	const u8 *data;
	size_t tag;

	if (!capture)
		errx(1, "%s", message);
	while (pcap_next_ex(capture, &header, &data) > 0) {
		tag = get_unaligned_be16(data + 12) == 0x8100 ? 4 : 0;
		memcpy(frame, data + tag, header->caplen - tag);
		if (get_unaligned_be16(frame + 12) == 0x0800)
			seal_ipv4(frame + 14);
		send_frame(header->caplen - tag);
	}
}

static struct headers connection(u32 number, u32 sources)
{
	return (struct headers){
		.source = 0xc6336402 + (number % sources << 8),
		.destination = 0xcb007142 + number / 30000,
		.source_port = 32768 + number % 30000,
		.port = 444,
		.flags = WITH_ACK,
	};
}

/* Sends the first @parts halves of a hello on each of @count connections. */
static void flood(u32 count, u32 sources, u32 parts)
{
	u8 *ip = put_number(frame + 12, 0x0800, 2), hello[256];
	u32 len = make_hello(hello, "bad.example", 101, 16384) / 2;

	for (u32 i = 0; i < count; i++) {
		struct headers headers = connection(i, sources);

		for (; headers.seq < parts * len; headers.seq += len)
			send_frame(14 + make_packet(ip, &headers, hello + headers.seq, len));
	}
}

static void open_connections(u32 count)
{
	static const char request[] = "GET / HTTP/1.1\nHost: good.example\n\n";
	u8 *ip = put_number(frame + 12, 0x0800, 2);

	for (u32 i = 0; i < count; i++) {
		struct headers headers = connection(i, 1);

		send_frame(14 + make_packet(ip, &headers, request, strlen(request)));
	}
}

static void query_with_options(void)
{
	static const char query[] = "id\1\0\0\1\0\0\0\0\0\0\3bad\7example\0\0\1\0\1";
	u32 udp_len = 8 + sizeof(query) - 1, header;
	u8 *to = put_number(frame + 12, 0x86dd, 2);

	to = put_number(put_number(to, 6 << 28, 4), (16 + udp_len) << 16 | 60 << 8 | 64, 4);
	for (header = 1; header <= 2; header++)
		to = put_number(put_number(put_number(to, 0x20010db8, 4), header, 2) + 9, 2, 1);
	to = put_number(to, 60 << 24 | 0x0104, 4) + 4;
	to = put_number(to, 17 << 24 | 0x0104, 4) + 4;
	to = put_number(put_number(to, 999 << 16 | 53, 4), udp_len << 16, 4);
	send_frame((u8 *)mempcpy(to, query, udp_len - 8) - frame);
}

int main(int argc, char **argv)
{
	char message[PCAP_ERRBUF_SIZE];
	int i;

	if (argc < 2 || !getenv("BLOOM_KERNEL"))
		errx(2, "runs only in a guest, with a command");
	link_up = pcap_open_live("eth0", 64, 0, 0, message);
	if (!link_up)
		errx(1, "%s", message);
	if (!strcmp(argv[1], "flood") && argc == 4)
		flood(atoi(argv[2]), atoi(argv[3]), 1);
	else if (!strcmp(argv[1], "blocked") && argc == 3)
		flood(atoi(argv[2]), 1, 2);
	else if (!strcmp(argv[1], "open") && argc == 3)
		open_connections(atoi(argv[2]));
	else if (!strcmp(argv[1], "options"))
		query_with_options();
	for (i = 2; !strcmp(argv[1], "replay") && i < argc; i++)
		replay(argv[i]);
	return 0;
}
