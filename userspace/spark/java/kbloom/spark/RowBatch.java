// SPDX-License-Identifier: MIT
package kbloom.spark;

import java.util.Arrays;
import java.util.Iterator;
import java.util.NoSuchElementException;

import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.unsafe.Platform;

/**
 * Holds rows back so that the filter tests many keys in one call, which shares out the cost of JNI
 * and lets their cache misses overlap. It belongs to one task, and keeps the order of the rows.
 *
 * <p>Give each row to {@link #bypass} and, if that declines, to {@link #add}. Then take rows from
 * {@link #next} until there are none. After the last row, call {@link #test} and take the rest.
 */
public final class RowBatch {
	/** A batch of wide rows ends early, to stay in the CPU's cache. */
	private static final int BYTES = 256 << 10;

	private final Prober prober;

	/** Row i has hashes[i], and lies in data from starts[i] to starts[i + 1]. */
	private final long[] hashes = new long[NativeFilter.BATCH];
	private final int[] starts = new int[NativeFilter.BATCH + 1];
	private byte[] data = new byte[BYTES];
	private int count;

	/** The indices of the rows that passed. Those from taken on are still to go. */
	private final int[] survivors = new int[NativeFilter.BATCH];
	private final UnsafeRow survivor;
	private int passed, taken;

	private UnsafeRow bypassed;

	public RowBatch(Prober prober, int columns) {
		this.prober = prober;
		survivor = new UnsafeRow(columns);
	}

	/** Returns true if {@code row} passes untested, as the next one out. */
	public boolean bypass(UnsafeRow row) {
		if (!prober.skips())
			return false;
		bypassed = row;
		return true;
	}

	public void add(UnsafeRow row, long hash) {
		int start = starts[count], end = Math.addExact(start, row.getSizeInBytes());

		if (end > data.length)
			data = Arrays.copyOf(data, Math.max(end, 2 * BYTES));
		row.writeToMemory(data, Platform.BYTE_ARRAY_OFFSET + (long) start);
		hashes[count++] = hash;
		starts[count] = end;
		if (count == hashes.length || end >= BYTES)
			test();
	}

	/** Tests the rows that were added, and releases those that pass. */
	public void test() {
		if (count == 0)
			return;
		passed = prober.test(hashes, count, survivors);
		taken = 0;
		count = 0;
	}

	public boolean hasNext() {
		return taken < passed || bypassed != null;
	}

	/** Returns the next row that is released, which lasts until the next call, or null. */
	public UnsafeRow next() {
		UnsafeRow row = bypassed;

		bypassed = null;
		if (taken == passed)
			return row;

		int index = survivors[taken++];
		survivor.pointTo(data, Platform.BYTE_ARRAY_OFFSET + (long) starts[index],
				 starts[index + 1] - starts[index]);
		return survivor;
	}

	/** Does all of the above for {@code rows}. */
	Iterator<InternalRow> filter(Iterator<InternalRow> rows, UnsafeProjection hasher) {
		return new Iterator<>() {
			@Override
			public boolean hasNext() {
				while (!RowBatch.this.hasNext() && rows.hasNext()) {
					UnsafeRow row = (UnsafeRow) rows.next();

					if (!bypass(row))
						add(row, hasher.apply(row).getLong(0));
				}
				test();
				return RowBatch.this.hasNext();
			}

			@Override
			public InternalRow next() {
				if (!hasNext())
					throw new NoSuchElementException();
				return RowBatch.this.next();
			}
		};
	}
}
