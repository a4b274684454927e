// SPDX-License-Identifier: MIT
/* The hashes, textbook error rates and QUIC decryption against their published values. */
#include <math.h>

#include "model/check.h"
#include "model/witness.h"

static size_t from_hex(u8 *bytes, const char *hex)
{
	size_t len = 0;

	while (sscanf(hex + 2 * len, "%2hhx", &bytes[len]) == 1)
		len++;
	return len;
}

/* lookup3 returns its starting state for the empty key, which no filter takes. */
TEST(jhash_is_lookup3)
{
	FILE *file = open_data("vectors/lookup3_hashlittle2.tsv");
	u32 in_c, in_b, out_c, out_b, start, rows = 0;
	char line[512], hex[256];
	u8 key[128];
	size_t len;

	while (fgets(line, sizeof(line), file)) {
		if (sscanf(line, "%255[0-9a-f] %x %x %x %x", hex, &in_c, &in_b, &out_c, &out_b) !=
		    5)
			continue;
		len = from_hex(key, hex);
		start = 0xdeadbeef + len + in_c;
		CHECK_EQ(bloom_lookup3(key, len, start, start, start + in_b, 0),
			 (u64)out_c << 32 | out_b);
		rows++;
	}
	fclose(file);
	CHECK(rows >= 3);
}

TEST(siphash_is_siphash)
{
	const u32 seed[] = { 0x03020100, 0x07060504, 0x0b0a0908, 0x0f0e0d0c };
	FILE *file = open_data("vectors/siphash.tsv");
	char line[512], hex[17];
	u8 key[64], hash[9];
	u32 len, rows = 0;

	for (len = 0; len < sizeof(key); len++)
		key[len] = len;
	while (fgets(line, sizeof(line), file)) {
		if (sscanf(line, "sip64 %u %16s", &len, hex) != 2)
			continue;
		from_hex(hash, hex);
		CHECK_EQ(bloom_siphash(seed, key, len), get_unaligned_le64(hash));
		rows++;
	}
	fclose(file);
	CHECK_EQ(rows, 64);
}

TEST(textbook_filters_give_the_published_rates)
{
	FILE *file = open_data("vectors/fan_summary_cache_fpr.tsv");
	u32 bits_a_key, hashes, trials, id, rows = 0;
	struct bloom_filter *filter;
	double rate, expected, seen;
	char line[512];

	while (fgets(line, sizeof(line), file)) {
		if (sscanf(line, "%u %u %lf", &bits_a_key, &hashes, &rate) != 3)
			continue;
		filter = make_filter(test, (struct bloom_params){
			.bits = 50000 * bits_a_key, .hashes = hashes }, rows++);
		for (id = 0; id < 50000; id++)
			bloom_filter_add(filter, &id, sizeof(id), 0);
		trials = fmax(1e5, fmin(1000 / rate, 2e6));
		expected = rate * trials;
		seen = false_positives(filter, trials);
		CHECK_MSG(fabs(seen - expected) < 4 * sqrt(expected) + 0.02 * expected,
			  "m/n %u, k %u: %g, not %g", bits_a_key, hashes, seen / trials, rate);
		bloom_filter_free(filter);
	}
	fclose(file);
	CHECK(rows > 100);
}

static size_t rfc9001_value(test_context *test, const char *name, u8 *bytes)
{
	FILE *file = open_data("vectors/rfc9001_initial.tsv");
	char line[4096];
	size_t len = 0;

	while (fgets(line, sizeof(line), file))
		if (!strcmp(strtok(line, "\t"), name))
			len = from_hex(bytes, strtok(NULL, "\n"));
	fclose(file);
	CHECK(len);
	return len;
}

static void check_rfc9001(test_context *test)
{
	static struct bloom_quic_cipher cipher;
	static struct witness witness;
	struct bloom_cid cid = {};
	u8 bytes[1300], sealed[300];
	size_t len, header_len;

	cid.len = rfc9001_value(test, "dcid", cid.bytes);
	bloom_quic_cipher_init(&cipher, BLOOM_QUIC_V1, &cid, BLOOM_ROLE_CLIENT);
	CHECK(!memcmp(cipher.keys[0], bytes, rfc9001_value(test, "client_key", bytes)));
	CHECK(!memcmp(cipher.iv, bytes, rfc9001_value(test, "client_iv", bytes)));
	CHECK(!memcmp(cipher.keys[1], bytes, rfc9001_value(test, "client_hp", bytes)));

	bloom_quic_cipher_init(&cipher, BLOOM_QUIC_V1, &cid, BLOOM_ROLE_SERVER);
	header_len = rfc9001_value(test, "server_header_plain", sealed);
	len = header_len + rfc9001_value(test, "server_payload", sealed + header_len);
	bloom_quic_seal(&cipher, sealed, header_len - 2, len + BLOOM_QUIC_TAG, 1);
	CHECK(!memcmp(sealed, bytes, rfc9001_value(test, "server_packet", bytes)));

	/* A packet with any bit flipped must fail to decrypt. The last round flips none. */
	CHECK(witness_start(&witness, 1 << 20));
	witness.headers.udp = true;
	len = rfc9001_value(test, "client_packet", bytes);
	for (size_t at = 0; at <= len; at++) {
		bytes[at] ^= 1 << at % 8;
		witness_send(&witness, witness.headers, bytes, len);
		bytes[at] ^= 1 << at % 8;
		CHECK(!strcmp(witness.seen, at < len ? "" : "example.com "));
	}
	witness_stop(&witness);
}

TEST(quic_initials_open_as_in_rfc_9001)
{
	enum bloom_simd level = bloom_simd_level;

	check_rfc9001(test);
	bloom_simd_level = BLOOM_SIMD_NONE;
	check_rfc9001(test);
	bloom_simd_level = level;
}

SUITE("vectors",
	CASE(quic_initials_open_as_in_rfc_9001),
	CASE(jhash_is_lookup3),
	CASE(siphash_is_siphash),
	CASE(textbook_filters_give_the_published_rates));
