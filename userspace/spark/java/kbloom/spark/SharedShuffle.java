// SPDX-License-Identifier: MIT
package kbloom.spark;

import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.trees.TreePattern;
import org.apache.spark.sql.classic.SparkSession;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.exchange.EnsureRequirements;
import org.apache.spark.sql.execution.exchange.Exchange;
import scala.Option;

/**
 * Finds out whether the filter and the join will get the small side from the same shuffle.
 *
 * <p>A database, an RDD or a user's function can give other rows each time that it is read, without
 * Spark knowing. The filter may have such keys only if they are read once for both. Spark runs two
 * shuffles as one if their plans are equal, which depends on the source and on how the big side is
 * partitioned, so this class plans the join as a trial and compares them.
 */
final class SharedShuffle {
	private SharedShuffle() {
	}

	/** Takes a join that has its {@link BloomProbe}. */
	static boolean isCertain(Join join) {
		// Spark cannot plan a common table expression until a later rule has replaced it.
		if (!join.conf().exchangeReuseEnabled() || join.containsPattern(TreePattern.CTE()))
			return false;

		SparkPlan bare = SparkSession.active().sessionState().planner().plan(join).next();
		SparkPlan trial = new EnsureRequirements(true, Option.empty()).apply(bare);
		var probe = (BloomProbeExec) trial.find(BloomProbeExec.class::isInstance).get();

		return readsOnlyExchangesOf(probe.right(), trial.children().last());
	}

	private static boolean readsOnlyExchangesOf(SparkPlan plan, SparkPlan other) {
		if (plan instanceof Exchange)
			return other.exists(plan::sameResult);
		return plan.children().nonEmpty() &&
		       Scala.stream(plan.children()).allMatch(
			       child -> readsOnlyExchangesOf(child, other));
	}
}
