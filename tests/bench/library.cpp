// SPDX-License-Identifier: MIT
/* Samples for the group "library": batches beside Boost.Bloom, and single calls beside libbloom. */
#include <algorithm>
#include <array>
#include <bloom.h>
#include <boost/bloom.hpp>
#include <chrono>
#include <cstdio>
#include <kbloom.h>
#include <string_view>
#include <thread>
#include <vector>

#include "model/random.h"

constexpr size_t SLICE = 4096, PASS = 2000000, ABSENT = 1U << 31;

template <size_t N> struct key {
	std::array<char, N> bytes;
};

template <size_t N> struct key_hash : boost::hash<std::string_view> {
	using is_avalanching = std::true_type;

	size_t operator()(const key<N> &k) const
	{
		return boost::hash<std::string_view>::operator()({ k.bytes.data(), N });
	}
};

/* Boost gets four-byte keys as the integers that it is quickest with. */
template <size_t N> struct contest {
	using item = std::conditional_t<N == 4, uint32_t, key<N>>;
	using hash = std::conditional_t<N == 4, boost::hash<uint32_t>, key_hash<N>>;
	using peer = boost::bloom::filter<item, 1, boost::bloom::fast_multiblock32<8>, 0, hash>;

	size_t keys, hits = 0;
	std::vector<item> slice = std::vector<item>(SLICE + 16);
	bool results[SLICE];

	/* Nanoseconds a key. Keys are made off the clock. */
	template <class F> double sweep(size_t first, size_t count, F run)
	{
		std::chrono::duration<double, std::nano> spent{};

		for (size_t done = 0; done < count; done += SLICE) {
			size_t n = std::min(SLICE, count - done);

			for (size_t i = 0; i < n; i++)
				fill_key(&slice[i], N, first + done + i);
			auto start = std::chrono::steady_clock::now();
			run(slice.data(), n);
			spent += std::chrono::steady_clock::now() - start;
		}
		return spent.count() / count;
	}

	double batch(kbloom *filter, size_t first, size_t count, decltype(kbloom_add_batch) call)
	{
		return sweep(first, count, [&](item *at, size_t n) {
			kbloom_batch batch = { at, (n + 16) * N, nullptr, N, n, results };

			if (call(filter, &batch))
				abort();
			hits += batch.ones;
		});
	}

	double peer_add(peer &filter, bool bulk)
	{
		filter.clear();
		return sweep(0, keys, [&](item *at, size_t n) {
			if (bulk)
				filter.insert(at, at + n);
			for (size_t i = 0; !bulk && i < n; i++)
				filter.insert(at[i]);
		});
	}

	double peer_test(peer &filter, size_t first, size_t count, bool bulk)
	{
		return sweep(first, count, [&](item *at, size_t n) {
			bool *to = results;

			if (bulk)
				filter.may_contain(at, at + n,
						   [&](auto &, bool hit) { *to++ = hit; });
			for (size_t i = 0; !bulk && i < n; i++)
				results[i] = filter.may_contain(at[i]);
			asm volatile("" : : "r"(results) : "memory");
		});
	}

	void report(const char *what, double ours, double theirs, const char *name,
		    const char *unit)
	{
		printf("sample\t%s\t%s, %zu keys of %zu B\t%f\t%f\t%s\t%s\n",
		       *unit == 'n' ? "library" : "error", what, keys, N, ours, theirs, name, unit);
	}

	/* An empty filter whose pages are mapped, as the peers' are. */
	kbloom *fresh(double error)
	{
		bloom_params params = { .capacity = keys, .error = KBLOOM_RATE(error) };
		kbloom *empty, *mapped;

		if (kbloom_new(&empty, &params) || kbloom_snapshot(&mapped, empty))
			abort();
		kbloom_close(empty);
		return mapped;
	}

	void against_boost(int rounds)
	{
		peer theirs(keys, 0.01);
		size_t their_hits = 0, count = std::min(keys, PASS);

		peer_add(theirs, true);
		sweep(ABSENT, PASS, [&](item *at, size_t n) {
			their_hits += std::count_if(at, at + n,
						    [&](auto &k) { return theirs.may_contain(k); });
		});
		for (int round = 0; round < rounds; round++) {
			kbloom *ours = fresh(0.98 * their_hits / PASS);
			double ns = batch(ours, 0, keys, kbloom_add_batch);

			report("batch add", ns,
			       std::min(peer_add(theirs, false), peer_add(theirs, true)),
			       "Boost.Bloom", "ns");
			for (size_t first : { size_t(0), ABSENT, size_t(0), ABSENT }) {
				batch(ours, first + count / 2, count / 2, kbloom_test_batch);
				ns = batch(ours, first, count, kbloom_test_batch);
				peer_test(theirs, first + count / 2, count / 2, true);
				report("batch test", ns,
				       std::min(peer_test(theirs, first, count, true),
						peer_test(theirs, first, count, false)),
				       "Boost.Bloom", "ns");
			}
			share(ours, theirs);
			hits = 0;
			if (!round && batch(ours, ABSENT, PASS, kbloom_test_batch))
				report("library", 1e6 * hits / PASS, 1e6 * their_hits / PASS,
				       "Boost.Bloom", "ppm");
			kbloom_close(ours);
		}
	}

	/* Each of two threads tests its own keys in the one filter. */
	template <class F> double in_two_threads(F run)
	{
		contest twin{ keys };
		double other;
		std::thread thread([&] { other = run(twin, ABSENT); });
		double own = run(*this, 0);

		thread.join();
		return (own + other) / 2;
	}

	void share(kbloom *ours, peer &theirs)
	{
		auto test_theirs = [&](bool bulk) {
			return in_two_threads([&](contest &c, size_t first) {
				return c.peer_test(theirs, first, PASS, bulk);
			});
		};
		double ns = in_two_threads([&](contest &c, size_t first) {
			return c.batch(ours, first, PASS, kbloom_test_batch);
		});

		report("batch test on two CPUs", ns, std::min(test_theirs(true), test_theirs(false)),
		       "Boost.Bloom", "ns");
	}

	template <class F> double singly(size_t first, size_t count, F call)
	{
		return sweep(first, count, [&](item *at, size_t n) {
			for (size_t i = 0; i < n; i++)
				hits += call(at + i);
		});
	}

	void against_libbloom()
	{
		for (int round = 0; round < 3; round++) {
			kbloom *ours = fresh(0.01);
			struct bloom theirs;

			bloom_init(&theirs, keys, 0.01);
			bloom_reset(&theirs);
			report("single add",
			       singly(0, keys, [&](item *k) { return kbloom_add(ours, k, N); }),
			       singly(0, keys, [&](item *k) { return bloom_add(&theirs, k, N); }),
			       "libbloom", "ns");
			for (size_t first : { size_t(0), ABSENT })
				report(first ? "single test absent" : "single test present",
				       singly(first, keys,
					      [&](item *k) { return kbloom_test(ours, k, N); }),
				       singly(first, keys,
					      [&](item *k) { return bloom_check(&theirs, k, N); }),
				       "libbloom", "ns");
			bloom_free(&theirs);
			kbloom_close(ours);
		}
	}
};

template <size_t N> static void run(size_t least, size_t most)
{
	for (size_t keys = least; keys <= most; keys *= 10) {
		contest<N> c{ keys };

		c.against_boost(keys < 1000000	 ? 15 :
				keys < 10000000	 ? 5 :
				keys < 100000000 ? 3 :
						   1);
		if (keys <= 1000000)
			c.against_libbloom();
	}
}

int main(int argc, char **argv)
{
	size_t most = argc > 1 ? atof(argv[1]) : 1e8;

	run<4>(100000, most);
	run<24>(100000, most);
	run<64>(100000, most);
	run<11>(30000, most / 10);
}
