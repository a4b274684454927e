// SPDX-License-Identifier: MIT
package kbloom.spark;

import java.util.SplittableRandom;

import org.apache.spark.util.sketch.BloomFilter;

/** Samples of building and probing alone: the join's filter through JNI, against Spark's own. */
final class FilterBench {
	private static final double ERROR = 0.01;
	private static final int PROBES = 1 << 23;

	/** Nanoseconds a key, and the percentage of absent keys that passed. */
	private record Cost(double build, double probe, double error) {
	}

	private FilterBench() {
	}

	public static void main(String[] sizes) {
		long[] absent = new SplittableRandom(0).longs(PROBES).toArray();

		for (String size : sizes) {
			long[] keys = new SplittableRandom(1).longs((long) Double.parseDouble(size))
				.toArray();

			// The first run is for the compiler.
			for (int run = 0; run <= 3; run++) {
				Cost ours = ours(keys, absent), theirs = theirs(keys, absent);

				if (run == 0)
					continue;
				print("build alone", size, ours.build, theirs.build, "ns a key");
				print("probe alone", size, ours.probe, theirs.probe, "ns a key");
				print("error alone", size, ours.error, theirs.error, "%");
			}
		}
	}

	private static void print(String title, String size, double ours, double theirs,
				  String unit) {
		System.out.println(String.join(
			"\t", "sample", "spark", title + ", " + size + " keys", "" + ours,
			"" + theirs, "Spark's filter", unit));
	}

	/** Copies the batch at {@code first}, as the join's operators gather theirs. */
	private static int gather(long[] keys, int first, long[] batch) {
		int count = Math.min(batch.length, keys.length - first);

		System.arraycopy(keys, first, batch, 0, count);
		return count;
	}

	private static Cost ours(long[] keys, long[] absent) {
		long[] batch = new long[NativeFilter.BATCH];
		int[] indices = new int[batch.length];
		long start = System.nanoTime(), passed = 0;

		try (NativeFilter filter = NativeFilter.create(keys.length, ERROR)) {
			for (int first = 0; first < keys.length; first += batch.length)
				filter.add(batch, gather(keys, first, batch));
			long built = System.nanoTime();
			for (int first = 0; first < absent.length; first += batch.length)
				passed += filter.test(batch, gather(absent, first, batch), indices);
			return cost(keys.length, start, built, passed);
		}
	}

	private static Cost theirs(long[] keys, long[] absent) {
		long start = System.nanoTime(), passed = 0;
		BloomFilter filter = BloomFilter.create(keys.length, ERROR);

		for (long key : keys)
			filter.putLong(key);
		long built = System.nanoTime();
		for (long key : absent)
			passed += filter.mightContainLong(key) ? 1 : 0;
		return cost(keys.length, start, built, passed);
	}

	private static Cost cost(int keys, long start, long built, long passed) {
		return new Cost((double) (built - start) / keys,
				(double) (System.nanoTime() - built) / PROBES,
				100.0 * passed / PROBES);
	}
}
