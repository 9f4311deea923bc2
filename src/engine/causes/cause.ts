import type { CauseContext } from '../pipeline/context.js';
import type { Stage } from '../pipeline/diagnosis.js';
import type { Finding } from '../pipeline/finding.js';

export interface CauseDefinition {
  /** Stable, and part of the public interface. */
  readonly code: string;
  /** For docs/causes.md: what it means, and what usually cures it. Markdown, a sentence or two each. */
  readonly meaning: string;
  readonly cure: string;
  readonly stages: readonly Stage[];
  /**
   * Asked first about a simulated pod that found no node, to learn what else a partial fix needs. Such a cause judges by the pod, the snapshot and
   * the verdicts alone, and must be quick.
   */
  readonly runsInSimulation?: boolean;
  find(context: CauseContext): Finding | undefined | Promise<Finding | undefined>;
}
