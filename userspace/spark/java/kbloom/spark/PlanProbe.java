// SPDX-License-Identifier: MIT
package kbloom.spark;

import java.util.List;

import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.SparkStrategy;
import scala.collection.immutable.Seq;

/** The planner's strategy for a {@link BloomProbe}. */
final class PlanProbe extends SparkStrategy {
	static final PlanProbe INSTANCE = new PlanProbe();

	@Override
	public Seq<SparkPlan> apply(LogicalPlan plan) {
		if (!(plan instanceof BloomProbe probe))
			return Scala.seq(List.of());

		var build = new BloomBuildExec(planLater(probe.right()), probe.smallHash,
					       probe.shuffleKeys, probe.error);
		return Scala.seq(List.of(
			new BloomProbeExec(planLater(probe.left()), build, probe.bigHash)));
	}
}
