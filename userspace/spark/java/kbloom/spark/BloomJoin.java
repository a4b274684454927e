// SPDX-License-Identifier: MIT
package kbloom.spark;

import java.util.List;

import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.plans.logical.ResolvedHint;
import org.apache.spark.sql.classic.Dataset$;
import org.apache.spark.sql.classic.SparkSession;

/**
 * Bloom joins for Spark, which drop the rows that cannot match before they are shuffled.
 *
 * <p>A Bloom join is Spark's own join with a {@link BloomHint}. Once Spark has optimized the
 * query, {@link AddProbe} puts a {@link BloomProbe} on the big side, and {@link PlanProbe} turns
 * that into two operators:
 *
 * <pre>
 * join ─┬─ shuffle ── BloomProbeExec ─┬─ big side
 *       │                             └─ BloomBuildExec ── keys of the small side
 *       └─ shuffle ── small side
 * </pre>
 *
 * <p>Any thread may call these methods. The other public classes are public only for Spark.
 */
public final class BloomJoin {
	private static final double DEFAULT_ERROR = 0.01;
	private static final String SPARK_RELEASE = "4.1";

	private BloomJoin() {
	}

	/**
	 * Returns the rows of {@code big.join(small, on)}, and runs no job yet. Of the big side's
	 * rows that have no match, the share {@code error} still reaches the join.
	 */
	public static Dataset<Row> bloomJoin(Dataset<?> big, Dataset<?> small, String[] on,
					     double error) {
		check(big, on, error);
		var session = (SparkSession) big.sparkSession();
		var plan = ((org.apache.spark.sql.classic.Dataset<?>) big).logicalPlan();
		var hinted = new ResolvedHint(plan, new BloomHint(error));

		extend(session);
		return Dataset$.MODULE$.ofRows(session, hinted).join(small, on);
	}

	public static Dataset<Row> bloomJoin(Dataset<?> big, Dataset<?> small, String[] on) {
		return bloomJoin(big, small, on, DEFAULT_ERROR);
	}

	public static Dataset<Row> bloomJoin(Dataset<?> big, Dataset<?> small, String on,
					     double error) {
		return bloomJoin(big, small, new String[] { on }, error);
	}

	public static Dataset<Row> bloomJoin(Dataset<?> big, Dataset<?> small, String on) {
		return bloomJoin(big, small, on, DEFAULT_ERROR);
	}

	/**
	 * Returns the image of a filter, which written to a file is one for bloomctl. A key is the
	 * text of the columns {@code on}, with tabs between.
	 */
	public static byte[] buildFilter(Dataset<?> frame, String[] on, double error) {
		check(frame, on, error);
		return TextKeys.buildFilter(frame, List.of(on), error);
	}

	public static byte[] buildFilter(Dataset<?> frame, String[] on) {
		return buildFilter(frame, on, DEFAULT_ERROR);
	}

	public static byte[] buildFilter(Dataset<?> frame, String on, double error) {
		return buildFilter(frame, new String[] { on }, error);
	}

	public static byte[] buildFilter(Dataset<?> frame, String on) {
		return buildFilter(frame, on, DEFAULT_ERROR);
	}

	private static void check(Dataset<?> frame, String[] on, double error) {
		String version = frame.sparkSession().version();

		if (on.length == 0)
			throw new IllegalArgumentException("on must name at least one key column");
		if (!(error >= 1e-12 && error <= 0.5))
			throw new IllegalArgumentException(
				"error must be from 1e-12 to 0.5, not " + error);
		if (!(frame.sparkSession() instanceof SparkSession))
			throw new UnsupportedOperationException(
				"the Bloom join needs a classic session, not Spark Connect");
		// The operators build on classes that Spark changes between its releases.
		if (!version.startsWith(SPARK_RELEASE + "."))
			throw new UnsupportedOperationException(
				"this jar is for Spark " + SPARK_RELEASE + ", not " + version);
		NativeLibrary.load();
	}

	/** Adds the rule and the strategy to a running session. They touch no other join. */
	private static synchronized void extend(SparkSession session) {
		var methods = session.experimental();

		if (!methods.extraStrategies().contains(PlanProbe.INSTANCE))
			methods.extraStrategies_$eq(
				Scala.append(methods.extraStrategies(), PlanProbe.INSTANCE));
		if (!methods.extraOptimizations().contains(AddProbe.INSTANCE))
			methods.extraOptimizations_$eq(
				Scala.append(methods.extraOptimizations(), AddProbe.INSTANCE));
	}
}
