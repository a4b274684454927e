// SPDX-License-Identifier: MIT
package kbloom.spark;

import static org.apache.spark.sql.functions.concat;
import static org.apache.spark.sql.functions.lit;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;

import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.unsafe.Platform;
import org.apache.spark.unsafe.types.UTF8String;

/** Filters for use outside Spark, whose keys are text as bloomctl would be given it. */
final class TextKeys {
	/** BLOOM_MAX_KEY. A longer key is cut to this length. */
	private static final int MAX_KEY = 65535;

	private TextKeys() {
	}

	static byte[] buildFilter(Dataset<?> frame, List<String> on, double error) {
		var parts = new ArrayList<Column>();
		Dataset<?> complete = frame;

		for (String name : on) {
			Column column = new Column("`" + name.replace("`", "``") + "`");

			if (!parts.isEmpty())
				parts.add(lit(new byte[] { '\t' }));
			// Binary and text cast to each other without a change to their bytes.
			parts.add(column.cast(DataTypes.StringType).cast(DataTypes.BinaryType));
			complete = complete.where(column.isNotNull());
		}
		Column key = concat(Scala.seq(parts)).cast(DataTypes.StringType);
		Dataset<?> keys = complete.select(key);
		long count = complete.count();

		return FilterJob.run(keys.queryExecution().toRdd().toJavaRDD(), count, error,
				     TextKeys::fill);
	}

	private static void fill(NativeFilter filter, Iterator<InternalRow> rows) {
		byte[] text = new byte[2 * MAX_KEY];
		int[] ends = new int[NativeFilter.BATCH];

		while (rows.hasNext()) {
			int count = 0, end = 0;

			while (count < ends.length && end <= MAX_KEY && rows.hasNext()) {
				UTF8String key = rows.next().getUTF8String(0);
				int length = Math.min(key.numBytes(), MAX_KEY);

				// No filter holds the empty key.
				if (length == 0)
					continue;
				Platform.copyMemory(key.getBaseObject(), key.getBaseOffset(), text,
						    Platform.BYTE_ARRAY_OFFSET + (long) end,
						    length);
				end += length;
				ends[count++] = end;
			}
			filter.add(text, ends, count);
		}
	}
}
