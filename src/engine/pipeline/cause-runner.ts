import type { Pod } from '../../model/pod.js';
import { slimPod } from '../../model/pod.js';
import type { ObjectRef } from '../../model/reference.js';
import { identityOf, podRef, refOf } from '../../model/reference.js';
import type { Text } from '../../model/text.js';
import { quote, say, within } from '../../model/text.js';
import type { Workload } from '../../model/workload.js';
import type { CauseDefinition } from '../causes/cause.js';
import { NO_PLACEMENT, placementOf } from '../facts/placement.js';
import { evaluate } from '../filters/index.js';
import { attribute } from './attribute.js';
import type { CauseContext, DiagnoseOptions, Diagnoser, Situation, Sources } from './context.js';
import { withDeadline } from './evidence.js';
import type { RankedFinding } from './finding.js';
import { linkedFinding } from './linked-finding.js';
import type { Found } from './rank.js';
import { CAUSES, isFallback, rank } from './rank.js';
import type { Subject } from './subject.js';
import { eventsOf, subjectOf } from './subject.js';
import { TargetError } from './target.js';

const MAX_DEPTH = 3;
const MAX_FOLLOWED = 8;
const SIMULATION_CAUSES = CAUSES.filter((cause) => cause.runsInSimulation);

/** Runs the causes on a pod, on the pods that they follow, and on simulated pods; gathers their notes. */
export class CauseRunner implements Diagnoser {
  readonly notes: Text[] = [];
  readonly notChecked: Text[] = [];
  hasFailed = false;
  readonly #followed = new Map<string, RankedFinding[]>();
  #followsLeft = MAX_FOLLOWED;

  constructor(
    private readonly sources: Required<Sources>,
    private readonly options: DiagnoseOptions,
  ) {}

  /** `trail` holds the pods and workloads through which this one was reached. */
  async open(subject: Subject, trail: readonly string[] = []): Promise<CauseContext> {
    const { snapshot, lookup, now, giveWay } = this.sources;
    const { stage, pod, record, workload } = subject;
    const events = eventsOf(subject, lookup);
    const aside = (text: Text) => (trail.length > 0 ? within(record.namespace, text) : text);
    await giveWay();
    const evaluation = stage === 'unscheduled' ? evaluate(pod, snapshot) : undefined;
    this.notChecked.push(...(evaluation?.notEvaluated ?? []).map(aside));
    await giveWay();
    // A pod that was never created may have the name of a real one, such as a StatefulSet's that is still terminating.
    const onward = [...trail, identityOf(subject.creator ?? podRef(record))];
    return {
      snapshot,
      lookup,
      now,
      options: this.options,
      giveWay,
      stage,
      namespace: record.namespace,
      pod,
      record,
      workload,
      subject: workload ? refOf(workload) : podRef(record),
      events: await events,
      placement: evaluation ? placementOf(evaluation.verdicts) : NO_PLACEMENT,
      follow: (other) => this.#follow(other, onward),
      note: (text) => trail.length === 0 && this.notes.push(text),
      notChecked: (text) => this.notChecked.push(aside(text)),
    };
  }

  /** Best first. */
  async findings(context: CauseContext, causes = CAUSES, origin = context): Promise<RankedFinding[]> {
    const running: Promise<Found[]>[] = [];
    for (const cause of causes.filter(({ stages }) => stages.includes(context.stage))) {
      await context.giveWay();
      running.push(this.#run(cause, context));
    }
    const ranked = rank((await Promise.all(running)).flat(), context);
    return (await attribute(ranked, context, origin)).map((finding) => withDeadline(finding, context));
  }

  async findingsAfter(origin: CauseContext, situation: Situation): Promise<RankedFinding[]> {
    const context = { ...origin, ...situation, record: slimPod(situation.pod), note: () => {}, notChecked: () => {} };
    const quick = situation.isLeftOver ? await this.findings(context, SIMULATION_CAUSES, origin) : [];
    return (quick.length > 0 ? quick : await this.findings(context, CAUSES, origin)).filter(
      (finding) => !isFallback(finding),
    );
  }

  /** One check that trips over an odd object must not cost the whole answer. */
  async #run(cause: CauseDefinition, context: CauseContext): Promise<Found[]> {
    try {
      const finding = await cause.find(context);
      return finding ? [{ cause, finding }] : [];
    } catch (error) {
      this.hasFailed = true;
      this.sources.onCauseError(cause.code, error);
      this.notChecked.push(say`The check ${cause.code} failed: ${quote(String(error))}.`);
      return [];
    }
  }

  async #follow(other: Pod | Workload, trail: readonly string[]): Promise<RankedFinding[]> {
    const ref: ObjectRef = 'kind' in other ? refOf(other) : podRef(other);
    if (trail.length > MAX_DEPTH || trail.includes(identityOf(ref))) return [];
    const known = this.#followed.get(identityOf(ref));
    if (known) return known;
    if (this.#followsLeft-- <= 0) return [];
    try {
      const kind = 'kind' in other ? other.kind : 'Pod';
      const target = { kind, namespace: other.namespace, name: other.name } as const;
      const subject = await subjectOf(target, this.sources.snapshot, this.sources.lookup);
      if (trail.includes(identityOf(podRef(subject.record)))) return [];
      const context = await this.open(subject, trail);
      const owner = subject.creator ? context.subject : podRef(subject.record);
      const findings = (await this.findings(context))
        .filter((finding) => !isFallback(finding) || context.stage === 'starting')
        .map((finding) => linkedFinding(finding, owner));
      this.#followed.set(identityOf(ref), findings);
      return findings;
    } catch (error) {
      if (error instanceof TargetError) return [];
      throw error;
    }
  }
}
