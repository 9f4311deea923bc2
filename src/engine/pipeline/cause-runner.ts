import type { ClusterEvent } from '../../model/event.js';
import { found, type Lookup } from '../../model/lookup.js';
import { type Pod, slimPod } from '../../model/pod.js';
import type { RawPod } from '../../model/raw.js';
import { identityOf, type ObjectRef, podRef, refOf } from '../../model/reference.js';
import type { Snapshot } from '../../model/snapshot.js';
import { quote, say, type Text, within } from '../../model/text.js';
import type { Workload } from '../../model/workload.js';
import { type CauseDefinition, RANKS } from '../causes/cause.js';
import { CAUSES } from '../causes/index.js';
import { NO_PLACEMENT, placementOf } from '../facts/placement.js';
import { evaluate } from '../filters/index.js';
import type { CauseContext, CodedFinding, DiagnoseOptions } from './context.js';
import { rewordFinding } from './linked-finding.js';
import { type Subject, subjectOf } from './subject.js';
import { TargetError } from './target.js';

const MAX_DEPTH = 3;
const MAX_FOLLOWED = 8;

/** Runs the causes on a pod, and on the pods that they follow; gathers what they have to say on the side. */
export class CauseRunner {
  readonly notes: Text[] = [];
  readonly notChecked: Text[] = [];
  readonly #followed = new Map<string, CodedFinding[]>();
  #followsLeft = MAX_FOLLOWED;

  constructor(
    private readonly snapshot: Snapshot,
    private readonly lookup: Lookup,
    private readonly now: number,
    private readonly options: DiagnoseOptions,
    private readonly giveWay: CauseContext['giveWay'],
  ) {}

  /** `trail` holds the pods and workloads through which this one was reached. */
  async open(subject: Subject, trail: readonly string[] = []): Promise<CauseContext> {
    const { snapshot, lookup, now, options, giveWay } = this;
    const { stage, pod, record, workload } = subject;
    const events = this.#eventsOf(subject);
    const aside = (text: Text) => (trail.length > 0 ? within(record.namespace, text) : text);
    await giveWay();
    const evaluation = stage === 'unscheduled' ? evaluate(pod, snapshot) : undefined;
    this.notChecked.push(...(evaluation?.notEvaluated ?? []).map(aside));
    await giveWay();
    const onward = [...trail, identityOf(podRef(record))];
    return {
      snapshot,
      lookup,
      now,
      options,
      giveWay,
      stage,
      namespace: record.namespace,
      pod,
      record,
      workload,
      subject: workload ? refOf(workload) : podRef(record),
      events: await events,
      placement: evaluation ? placementOf(pod, evaluation.verdicts) : NO_PLACEMENT,
      follow: (other) => this.#follow(other, onward),
      note: (text) => trail.length === 0 && this.notes.push(text),
      notChecked: (text) => this.notChecked.push(aside(text)),
    };
  }

  /** Best first. */
  async findings(context: CauseContext, causes: readonly CauseDefinition[] = CAUSES): Promise<CodedFinding[]> {
    const applicable = causes.filter((cause) => cause.stages.includes(context.stage));
    const running: Promise<CodedFinding[]>[] = [];
    for (const cause of applicable) {
      await this.giveWay();
      running.push(this.#run(cause, context));
    }
    const findings = (await Promise.all(running)).flat();
    const replaced = new Set(findings.flatMap((finding) => finding.replaces ?? []));
    return findings
      .filter((finding) => !replaced.has(finding.code))
      .sort((a, b) => RANKS.indexOf(a.rank) - RANKS.indexOf(b.rank) || (b.weight ?? 0) - (a.weight ?? 0));
  }

  /** What would block a pod that a simulated fix has left unplaced. */
  findingsOnSimulated(origin: CauseContext, pod: RawPod, snapshot: Snapshot): Promise<CodedFinding[]> {
    const simulated: CauseContext = {
      ...origin,
      stage: 'unscheduled',
      pod,
      snapshot,
      record: slimPod(pod),
      events: [],
      placement: placementOf(pod, evaluate(pod, snapshot).verdicts),
      follow: async () => [],
      note: () => {},
      notChecked: () => {},
    };
    const combining = CAUSES.filter((cause) => cause.combines);
    return this.findings(simulated, combining);
  }

  /** One check that trips over an odd object must not cost the whole answer. */
  async #run(cause: CauseDefinition, context: CauseContext): Promise<CodedFinding[]> {
    try {
      const finding = await cause.find(context);
      return finding ? [{ ...finding, code: cause.code }] : [];
    } catch (error) {
      this.notChecked.push(say`The check ${cause.code} failed: ${quote(String(error))}.`);
      return [];
    }
  }

  async #eventsOf({ record, creator }: Subject): Promise<ClusterEvent[]> {
    const { kind, name, uid } = creator ?? { ...record, kind: 'Pod' };
    const events = found(await this.lookup.events({ namespace: record.namespace, kind, name })) ?? [];
    // A StatefulSet reuses its pods' names, and the events of an earlier pod outlive it.
    return events.filter(({ about }) => !about.uid || !uid || about.uid === uid);
  }

  async #follow(other: Pod | Workload, trail: readonly string[]): Promise<CodedFinding[]> {
    const ref: ObjectRef = 'kind' in other ? refOf(other) : podRef(other);
    if (trail.length > MAX_DEPTH || trail.includes(identityOf(ref))) return [];
    const known = this.#followed.get(identityOf(ref));
    if (known) return known;
    if (this.#followsLeft-- <= 0) return [];
    try {
      const kind = 'kind' in other ? other.kind : 'Pod';
      const subject = await subjectOf(
        { kind, namespace: other.namespace, name: other.name },
        this.snapshot,
        this.lookup,
      );
      if (trail.includes(identityOf(podRef(subject.record)))) return [];
      const context = await this.open(subject, trail);
      const owner = subject.creator ? context.subject : podRef(subject.record);
      const findings = (await this.findings(context)).map((finding) => rewordFinding(finding, owner));
      this.#followed.set(identityOf(ref), findings);
      return findings;
    } catch (error) {
      if (error instanceof TargetError) return [];
      throw error;
    }
  }
}
