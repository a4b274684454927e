// SPDX-License-Identifier: MIT
package kbloom.spark;

import java.io.Serializable;

import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.sql.execution.metric.SQLMetric;

/**
 * Tests the hashes of one task's rows, counts the results, and rests while the filter drops too
 * little to pay. Ask {@link #skips} once for each row, and test only the rows that it declines.
 */
public final class Prober {
	/**
	 * If a trial of so many rows drops under an eighth, the next rows pass untested. Trials
	 * recur, because a table may have its matching rows in one place.
	 */
	private static final int TRIAL_ROWS = 4096;
	private static final int LEAST_DROPPED = TRIAL_ROWS / 8;
	private static final int SKIPPED_ROWS = 32 * TRIAL_ROWS;

	/** What a task needs to make its prober. An empty image stands for no filter. */
	public record Source(Broadcast<byte[]> image, SQLMetric tested, SQLMetric dropped)
		implements Serializable {
		public Prober open() {
			return new Prober(this);
		}
	}

	private final Source source;
	private final FilterLease filter;
	private int trialTested, trialDropped;
	private long toSkip;

	private Prober(Source source) {
		byte[] image = source.image().value();

		this.source = source;
		filter = image.length > 0 ? FilterLease.forTask(image) : null;
		toSkip = filter == null ? Long.MAX_VALUE : 0;
	}

	/** Returns true if the next row passes untested. */
	public boolean skips() {
		if (toSkip == 0)
			return false;
		toSkip--;
		return true;
	}

	public boolean test(long hash) {
		boolean passed = filter.test(hash);

		record(1, passed ? 0 : 1);
		return passed;
	}

	/** Stores the indices of the hashes that pass, and returns how many those are. */
	int test(long[] hashes, int count, int[] indices) {
		int passed = filter.test(hashes, count, indices);

		record(count, count - passed);
		return passed;
	}

	private void record(int tested, int dropped) {
		source.tested().add(tested);
		source.dropped().add(dropped);
		trialTested += tested;
		trialDropped += dropped;
		if (trialTested < TRIAL_ROWS)
			return;
		if (trialDropped < LEAST_DROPPED)
			toSkip = SKIPPED_ROWS;
		trialTested = 0;
		trialDropped = 0;
	}
}
