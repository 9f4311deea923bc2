import type { RawObject } from '../model/raw.js';
import type { ObjectChange } from '../model/source.js';
import type { Text } from '../model/text.js';
import type { Build, Judge, Judgement } from './build.js';
import { Draft } from './draft.js';
import { GitOpsError, orRefusal } from './error.js';
import type { Goal } from './goal.js';
import { proveEdit, type SideChange } from './proof.js';
import { LimitError } from './workspace/programs.js';

/** Changes to files that have been shown to make a change to an object. */
export interface Proven {
  readonly draft: Draft;
  readonly sideChanges: readonly SideChange[];
  readonly notes: readonly Text[];
}

/** Proves each edit by rendering it, and traces an edit of an Application or the like on to that object's own source. */
export class RenderingJudge implements Judge {
  best: Proven | undefined;
  /** The first thing that kept a promising edit from being made. */
  obstacle: GitOpsError | undefined;
  readonly #judged = new Map<string, Judgement>();
  #again: Promise<RawObject[]> | undefined;

  constructor(
    private readonly build: Build,
    private readonly goal: Goal,
    private readonly base: { readonly draft: Draft; readonly objects: readonly RawObject[] },
    private readonly trace: (change: ObjectChange, draft: Draft) => Promise<Proven>,
  ) {
    this.#judged.set(base.draft.fingerprint, 'unproven');
  }

  get hasFallback(): boolean {
    return this.best !== undefined;
  }

  async attempt(make: () => Draft, notes: readonly Text[] = []): Promise<Judgement> {
    const draft = await orRefusal(make);
    if (draft instanceof GitOpsError) return this.#refused(draft, 'unwritable');
    const judgement = this.#judged.get(draft.fingerprint) ?? (await this.#judge(draft, notes));
    this.#judged.set(draft.fingerprint, judgement);
    return judgement;
  }

  async #judge(draft: Draft, notes: readonly Text[]): Promise<Judgement> {
    const { build, base, goal } = this;
    const after = await orRefusal(() => build.render(draft));
    if (after instanceof LimitError) throw after;
    if (after instanceof GitOpsError)
      return /schema/.test(after.message) ? this.#refused(after, 'unproven') : 'unproven';
    const sideChanges = await proveEdit(goal, base.objects, after, () => (this.#again ??= build.render(base.draft)));
    if (!sideChanges) return 'unproven';
    let proven: Proven = { draft: new Draft(draft.files), sideChanges, notes };
    for (const change of draft.objects.values()) {
      const traced = await orRefusal(() => this.trace(change, proven.draft));
      if (traced instanceof GitOpsError) return this.#refused(traced, 'unwritable');
      proven = together(proven, traced);
    }
    if (!this.best || weightOf(proven) < weightOf(this.best)) this.best = proven;
    return proven.sideChanges.length === 0 ? 'exact' : 'inexact';
  }

  #refused(error: GitOpsError, judgement: Judgement): Judgement {
    if (error instanceof LimitError) throw error;
    this.obstacle ??= error;
    return judgement;
  }
}

const weightOf = ({ sideChanges }: Proven) => sideChanges.reduce((sum, { fields }) => sum + 100 + fields.length, 0);

/** `later` was found on top of `earlier`. */
export function together(earlier: Proven, later: Proven): Proven {
  return {
    draft: later.draft,
    sideChanges: [...earlier.sideChanges, ...later.sideChanges],
    notes: [...earlier.notes, ...later.notes],
  };
}
