import type { RawObject } from '../model/raw.js';
import type { Text } from '../model/text.js';
import type { Draft } from './draft.js';
import type { Goal } from './goal.js';

/** `inexact` makes the fix and other changes; `unwritable` might work, but there is no file to write it to. */
export type Judgement = 'exact' | 'inexact' | 'unproven' | 'unwritable';

/** Judges the edits that a build proposes, and keeps the best. */
export interface Judge {
  /** `make` may throw a GitOpsError. The notes are shown if this edit is chosen. */
  attempt(make: () => Draft, notes?: readonly Text[]): Promise<Judgement>;
  /** Whether some edit has made the fix, though with other changes. */
  readonly hasFallback: boolean;
}

/** A source, ready to be rendered: a Helm release, a kustomization or a folder of manifests. */
export interface Build {
  readonly tool: 'helm' | 'kustomize' | 'manifests';
  /** What it is, for a sentence: "the chart `api`". */
  readonly name: Text;
  /** What the deploying tool uses and a render here cannot, such as values in a Secret. */
  readonly unseen: readonly Text[];
  render(draft: Draft): Promise<RawObject[]>;
  /** Offers the judge edits that may reach the goal, the most fitting first. True if one was exact. */
  propose(goal: Goal, draft: Draft, judge: Judge): Promise<boolean>;
}

/** Puts objects that name no namespace into the one that they are deployed to. */
export function inNamespace(objects: RawObject[], namespace: string | undefined): RawObject[] {
  return objects.map((object) =>
    object.metadata.namespace || !namespace ? object : { ...object, metadata: { ...object.metadata, namespace } },
  );
}
