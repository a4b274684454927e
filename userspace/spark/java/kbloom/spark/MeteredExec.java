// SPDX-License-Identifier: MIT
package kbloom.spark;

import java.util.Map;

import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.metric.SQLMetric;
import scala.jdk.javaapi.CollectionConverters;

/** An operator with metrics for Spark's user interface. */
abstract class MeteredExec extends SparkPlan implements Scala.CaseClass {
	private static final long serialVersionUID = 1;

	private scala.collection.immutable.Map<String, SQLMetric> metrics;

	abstract Map<String, SQLMetric> createMetrics();

	/** Planning makes many copies of an operator, of which only the last needs metrics. */
	@Override
	public synchronized scala.collection.immutable.Map<String, SQLMetric> metrics() {
		if (metrics == null)
			metrics = scala.collection.immutable.Map.from(
				CollectionConverters.asScala(createMetrics()));
		return metrics;
	}

	@Override
	public boolean equals(Object other) {
		return sameFields(other);
	}
}
