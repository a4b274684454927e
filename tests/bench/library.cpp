// SPDX-License-Identifier: MIT
/*
 * Usage: library VECTORS [MOST_KEYS [KEY_SIZE]]
 *
 * Samples for the group "library": libkbloom beside Boost.Bloom and libbloom. VECTORS names the
 * instruction set in the titles. A KEY_SIZE of 0 stands for strings of mixed lengths.
 */
#include <algorithm>
#include <array>
#include <bloom.h>
#include <boost/bloom.hpp>
#include <chrono>
#include <cstdio>
#include <kbloom.h>
#include <string>
#include <string_view>
#include <sys/mman.h>
#include <thread>
#include <vector>

#include "model/random.h"

constexpr size_t SLICE = 4096, PASS = 500000, ABSENT = 1U << 31, HUGE_PAGE = 2 << 20;
constexpr size_t MIXED = 0, SHORTEST = 8, LONGEST = 56;

static const char *vectors;

/* Boost gets huge pages, since libkbloom takes them. */
template <class T> struct huge_allocator {
	using value_type = T;

	huge_allocator() = default;
	template <class U> huge_allocator(const huge_allocator<U> &) {}
	bool operator==(const huge_allocator &) const = default;

	T *allocate(size_t count)
	{
		size_t size = (count * sizeof(T) / HUGE_PAGE + 1) * HUGE_PAGE;
		void *memory = aligned_alloc(HUGE_PAGE, size);

		if (!memory)
			abort();
		madvise(memory, size, MADV_HUGEPAGE);
		return static_cast<T *>(memory);
	}

	void deallocate(T *memory, size_t) { free(memory); }
};

/* The length is a constant here, so the compiler unrolls Boost's hash. */
template <size_t N> struct array_hash {
	using is_avalanching = std::true_type;

	size_t operator()(const std::array<char, N> &key) const
	{
		return boost::hash<std::string_view>()({ key.data(), N });
	}
};

/* Boost gets each key as the type that it is quickest with. */
template <size_t N> struct key_type {
	using item = std::array<char, N>;
	using hash = array_hash<N>;
};

template <class T> struct native_key {
	using item = T;
	using hash = boost::hash<T>;
};

template <> struct key_type<4> : native_key<uint32_t> {};
template <> struct key_type<8> : native_key<uint64_t> {};
template <> struct key_type<MIXED> : native_key<std::string_view> {};

/* A few thousand keys, in the forms that the libraries take. */
template <size_t N> struct slice {
	using item = key_type<N>::item;

	std::vector<item> items = std::vector<item>(SLICE + 16);
	std::vector<char> text = std::vector<char>(N ? 0 : (SLICE + 1) * LONGEST);
	std::vector<bloom_span> spans = std::vector<bloom_span>(SLICE);
	size_t count = 0, hits = 0;
	bool results[SLICE];

	void fill(size_t first, size_t n)
	{
		count = n;
		for (uint32_t i = 0, at = 0; i < n; i++) {
			if constexpr (N == MIXED) {
				uint32_t len = SHORTEST + scatter(~(first + i)) % (LONGEST - SHORTEST + 1);

				fill_key(&text[at], len, first + i);
				items[i] = { &text[at], len };
				spans[i] = { at, len };
				at += len;
			} else {
				fill_key(&items[i], N, first + i);
			}
		}
	}

	/* Nanoseconds a key, in the median slice, which nothing has interrupted. */
	double sweep(size_t first, size_t keys, auto run)
	{
		std::vector<double> costs;

		for (size_t done = 0; done < keys; done += count) {
			fill(first + done, std::min(SLICE, keys - done));
			auto start = std::chrono::steady_clock::now();
			run(*this);
			std::chrono::duration<double, std::nano> spent =
				std::chrono::steady_clock::now() - start;
			costs.push_back(spent.count() / count);
		}
		std::ranges::sort(costs);
		return costs[costs.size() / 2];
	}

	void batch(kbloom *filter, decltype(kbloom_add_batch) call)
	{
		kbloom_batch keys = { items.data(), items.size() * N, nullptr, N, count, results };

		if (N == MIXED)
			keys = { text.data(), text.size(), spans.data(), 0, count, results };
		if (call(filter, &keys))
			abort();
		hits += keys.ones;
	}

	/* The barrier stands for the caller's other work, and keeps the calls single. */
	void each(auto call)
	{
		const item *key = items.data(), *end = key + count;
		size_t ones = 0;

		for (; key < end; key++) {
			ones += call(*key);
			asm volatile("");
		}
		hits += ones;
	}

	void each_as_bytes(auto call)
	{
		each([=](const item &key) {
			if constexpr (N == MIXED)
				return call(key.data(), key.size());
			else
				return call(&key, N);
		});
	}
};

/* Nanoseconds a key for the same work, in batches and in single calls. */
struct costs {
	double batch, single;
};

template <size_t N, class Subfilter> struct boost_filter {
	using item = key_type<N>::item;

	boost::bloom::filter<item, 1, Subfilter, 0, typename key_type<N>::hash,
			     huge_allocator<unsigned char>> filter;

	costs add(slice<N> &s, size_t keys)
	{
		filter.clear();
		double single = s.sweep(0, keys, [&](auto &s) {
			s.each([&](const item &key) { return filter.insert(key), 0; });
		});
		filter.clear();
		double bulk = s.sweep(0, keys, [&](auto &s) {
			filter.insert(s.items.data(), s.items.data() + s.count);
		});
		return { std::min(bulk, single), single };
	}

	costs test(slice<N> &s, size_t first, size_t keys) const
	{
		auto in_bulk = [&](auto &s) {
			filter.may_contain(s.items.data(), s.items.data() + s.count,
					   [to = s.results](auto &, bool hit) mutable { *to++ = hit; });
		};

		s.sweep(first, keys / 2, in_bulk);
		double bulk = s.sweep(first, keys, in_bulk);
		s.hits = 0;
		double single = s.sweep(first, keys, [&](auto &s) {
			s.each([&](const item &key) { return filter.may_contain(key); });
		});
		return { std::min(bulk, single), single };
	}
};

template <size_t N> struct our_filter {
	bloom_params params;
	kbloom *filter = nullptr;

	~our_filter() { kbloom_close(filter); }

	/* A copy's pages are mapped, as the peers' are. */
	void clear()
	{
		kbloom *empty;

		kbloom_close(filter);
		if (kbloom_new(&empty, &params) || kbloom_snapshot(&filter, empty))
			abort();
		kbloom_close(empty);
	}

	costs add(slice<N> &s, size_t keys)
	{
		clear();
		double single = s.sweep(0, keys, [&](auto &s) {
			s.each_as_bytes([f = filter](auto... key) { return kbloom_add(f, key...); });
		});
		clear();
		return { s.sweep(0, keys, [&](auto &s) { s.batch(filter, kbloom_add_batch); }), single };
	}

	costs test(slice<N> &s, size_t first, size_t keys) const
	{
		auto in_bulk = [&](auto &s) { s.batch(filter, kbloom_test_batch); };

		s.sweep(first, keys / 2, in_bulk);
		double bulk = s.sweep(first, keys, in_bulk);
		s.hits = 0;
		return { bulk, s.sweep(first, keys, [&](auto &s) {
			s.each_as_bytes([f = filter](auto... key) { return kbloom_test(f, key...); });
		}) };
	}
};

template <size_t N> struct contest {
	size_t keys;
	slice<N> s;
	/* Boost's two quickest layouts at 1%. The second takes a sixth more memory. */
	boost_filter<N, boost::bloom::fast_multiblock32<8>> wide{ { keys, 0.01 } };
	boost_filter<N, boost::bloom::block<uint64_t, 4>> narrow{ { keys, 0.01 } };

	void report(std::string what, double ours, double theirs, const char *peer = "Boost.Bloom",
		    const char *unit = "ns")
	{
		printf("sample\t%s\t%s %s, %zu keys of %s B\t%f\t%f\t%s\t%s\n",
		       *unit == 'n' ? "library" : "error", what.c_str(), vectors, keys,
		       N ? std::to_string(N).c_str() : "8 to 56", ours, theirs, peer, unit);
	}

	void report(std::string what, costs ours, costs first, costs second)
	{
		report("batch " + what, ours.batch, std::min(first.batch, second.batch));
		report("single " + what, ours.single, std::min(first.single, second.single));
	}

	double error(const auto &filter)
	{
		filter.test(s, ABSENT, PASS);
		return double(s.hits) / PASS;
	}

	/* Each of two threads tests its own keys in the one filter. */
	double in_two_threads(const auto &filter)
	{
		slice<N> other_keys;
		double other;
		std::thread thread([&] { other = filter.test(other_keys, ABSENT, PASS).batch; });
		double own = filter.test(s, 0, PASS).batch;

		thread.join();
		return (own + other) / 2;
	}

	void against_boost(int rounds)
	{
		size_t count = std::min(keys, PASS);

		wide.add(s, keys);
		double their_error = error(wide);
		our_filter<N> ours{ { .capacity = keys, .error = KBLOOM_RATE(0.98 * their_error) } };

		while (rounds--) {
			report("add", ours.add(s, keys), wide.add(s, keys), narrow.add(s, keys));
			for (size_t first : { size_t(0), ABSENT })
				report("test", ours.test(s, first, count), wide.test(s, first, count),
				       narrow.test(s, first, count));
		}
		report("batch test on two CPUs", in_two_threads(ours),
		       std::min(in_two_threads(wide), in_two_threads(narrow)));
		report("library", 1e6 * error(ours), 1e6 * their_error, "Boost.Bloom", "ppm");
	}

	void against_libbloom()
	{
		our_filter<N> ours{ { .capacity = keys } };
		struct bloom theirs;
		auto singly = [&](size_t first, auto call) {
			return s.sweep(first, keys, [&](auto &s) {
				s.each_as_bytes([&](auto... key) { return call(&theirs, key...); });
			});
		};

		bloom_init(&theirs, keys, 0.01);
		bloom_reset(&theirs);
		report("single add", ours.add(s, keys).single, singly(0, bloom_add), "libbloom");
		for (size_t first : { size_t(0), ABSENT })
			report(first ? "single test absent" : "single test present",
			       ours.test(s, first, keys).single, singly(first, bloom_check), "libbloom");
		bloom_free(&theirs);
	}
};

/* The filters fit the first, second and third cache, and then none. */
template <size_t N> static void run(size_t most, const char *only_size)
{
	if (only_size && atoi(only_size) != N)
		return;
	for (size_t keys : { 20000, 500000, 5000000, 100000000 }) {
		if (keys > most || (keys > 5000000 && N != 8))
			break;
		contest<N> c{ keys };

		c.against_boost(keys < PASS ? 15 : keys == PASS ? 3 : 1);
		if (keys <= PASS)
			c.against_libbloom();
	}
}

int main(int argc, char **argv)
{
	size_t most = argc > 2 ? atof(argv[2]) : 1e8;
	const char *only_size = argc > 3 ? argv[3] : nullptr;

	vectors = argc > 1 ? argv[1] : "native";
	run<4>(most, only_size);
	run<8>(most, only_size);
	run<11>(most, only_size);
	run<24>(most, only_size);
	run<64>(most, only_size);
	run<MIXED>(most, only_size);
}
