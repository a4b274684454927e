// SPDX-License-Identifier: MIT
package kbloom.spark;

import org.apache.spark.sql.catalyst.plans.logical.HintErrorHandler;
import org.apache.spark.sql.catalyst.plans.logical.HintInfo;
import org.apache.spark.sql.catalyst.plans.logical.JoinStrategyHint;
import scala.Option;

/**
 * Marks the big side of a Bloom join. Spark carries a hint through the optimizer without acting on
 * it, so columns are pruned and predicates pushed down as in any join.
 */
final class BloomHint extends HintInfo {
	private static final long serialVersionUID = 1;

	final double error;

	BloomHint(double error) {
		this(Option.empty(), error);
	}

	private BloomHint(Option<JoinStrategyHint> strategy, double error) {
		super(strategy);
		this.error = error;
	}

	/** Keeps the mark when the user has given the big side a hint too. */
	@Override
	public HintInfo merge(HintInfo other, HintErrorHandler handler) {
		return new BloomHint(super.merge(other, handler).strategy(), error);
	}

	@Override
	public String toString() {
		return "(bloom)" + (strategy().isDefined() ? super.toString() : "");
	}
}
