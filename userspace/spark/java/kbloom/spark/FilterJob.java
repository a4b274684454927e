// SPDX-License-Identifier: MIT
package kbloom.spark;

import java.io.Serializable;
import java.util.Iterator;
import java.util.List;

import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.broadcast.Broadcast;

/** The job that builds a filter: each task fills a copy of an empty one, and the copies unite. */
final class FilterJob {
	/** Each copy is as large as the whole, so more tasks would only add to the uniting. */
	private static final int MAX_TASKS = 16;

	/** The most that the driver takes in separate copies. Above it they unite on executors. */
	private static final long DRIVER_BYTES = 64 << 20;

	/** Adds a task's keys to its copy. */
	interface Filler<T> extends Serializable {
		void fill(NativeFilter filter, Iterator<T> keys);
	}

	private FilterJob() {
	}

	/** Returns the image of a filter of {@code keys}, sized for {@code capacity} of them. */
	static <T> byte[] run(JavaRDD<T> keys, long capacity, double error, Filler<T> filler) {
		var context = JavaSparkContext.fromSparkContext(keys.context());
		int tasks = Math.min(context.defaultParallelism(), MAX_TASKS);
		byte[] empty;

		try (NativeFilter filter = NativeFilter.create(capacity, error)) {
			empty = filter.image();
		}
		if (capacity == 0)
			return empty;

		// The empty image carries the seed, which the copies must have in common.
		Broadcast<byte[]> model = context.broadcast(empty);
		try {
			JavaRDD<byte[]> copies = keys.coalesce(tasks).mapPartitions(
				some -> List.of(fill(model.value(), some, filler)).iterator());

			return copies.treeAggregate(
				new byte[0], FilterJob::unite, FilterJob::unite, 2,
				(long) tasks * empty.length > DRIVER_BYTES);
		} finally {
			model.destroy();
		}
	}

	private static <T> byte[] fill(byte[] empty, Iterator<T> keys, Filler<T> filler) {
		try (NativeFilter filter = NativeFilter.fromImage(empty)) {
			filler.fill(filter, keys);
			return filter.image();
		}
	}

	/** An array without bytes stands for no copy yet. */
	private static byte[] unite(byte[] left, byte[] right) {
		if (left.length == 0 || right.length == 0)
			return left.length == 0 ? right : left;
		try (NativeFilter into = NativeFilter.fromImage(left);
		     NativeFilter from = NativeFilter.fromImage(right)) {
			into.unite(from);
			return into.image();
		}
	}
}
