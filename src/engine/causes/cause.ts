import type { Text } from '../../model/text.js';
import type { CauseContext } from '../pipeline/context.js';
import type { Cause, Stage } from '../pipeline/diagnosis.js';
import type { Proposal } from '../proposals/proposal.js';

/** Which finding leads when several apply, first to last. */
export const RANKS = [
  /** Nothing else matters until it is mended: no scheduler looks at the pod, or the pod is out of date. */
  'overriding',
  /** Explains a symptom by another object or system. */
  'root',
  /** A definite mistake in the pod, or in something that it names. */
  'mistake',
  /** What blocks the pod, where nothing deeper is known. */
  'symptom',
  /** Adds to another cause, and leads only when there is none. */
  'secondary',
] as const;

export interface Finding extends Omit<Cause<Text>, 'code' | 'evidence'> {
  readonly rank: (typeof RANKS)[number];
  /** Orders findings of one rank, highest first: usually how many of the nearest nodes it blocks. */
  readonly weight?: number;
  readonly evidence?: Text[];
  /** A short sentence for the end of the summary, when another finding leads: on a phone only the summary is read. */
  readonly aside?: Text;
  readonly proposals?: Proposal[];
  /** Codes of findings that only restate this one's symptom. They are dropped, and their proposals with them. */
  readonly replaces?: string[];
  /** The template is not at fault (nodes went away, or are coming), so other findings' changes to it are not offered. */
  readonly sparesTemplate?: boolean;
  /** The cause lies outside the filters: while it stands, no other finding's fix is called simulated. */
  readonly holdsPod?: boolean;
}

export interface CauseDefinition {
  /** Stable, and part of the public interface. */
  readonly code: string;
  /** For docs/causes.md: what it means, and what usually cures it. Markdown, a sentence or two each. */
  readonly meaning: string;
  readonly cure: string;
  readonly stages: readonly Stage[];
  /**
   * Also run on simulated pods, to learn what else a partial fix needs. Such a cause judges by the pod, the snapshot and
   * the verdicts alone, and must be quick.
   */
  readonly combines?: boolean;
  find(context: CauseContext): Finding | undefined | Promise<Finding | undefined>;
}
