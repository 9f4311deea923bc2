import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { valueAt } from '../../model/difference.js';
import type { RawObject } from '../../model/raw.js';
import { quote, say, type Text } from '../../model/text.js';
import { type Build, inNamespace, type Judge, type Judgement } from '../build.js';
import { counterpartOf } from '../compare.js';
import type { Draft } from '../draft.js';
import { GitOpsError } from '../error.js';
import type { Goal } from '../goal.js';
import { ALIAS_POLICIES } from '../manifests.js';
import { withValue } from '../values.js';
import { complaintOf, LimitError } from '../workspace/programs.js';
import type { Workspace } from '../workspace/workspace.js';
import type { AliasPolicy } from '../yaml/edit.js';
import { objectsIn } from '../yaml/read.js';
import { Candidates } from './candidates.js';
import type { Chart } from './chart.js';
import type { Layer } from './layers.js';
import { searchKeys } from './search.js';
import { type KeyWrite, outermostList, ValuesStack } from './stack.js';

/** Charts ask whether these are installed, and some fail without them. */
const COMMON_APIS = /"((?:monitoring\.coreos\.com|cert-manager\.io|gateway\.networking\.k8s\.io)\/v\w+(?:\/\w+)?)"/g;

export interface Release {
  readonly name: string;
  readonly namespace: string | undefined;
  readonly chart: Chart;
  /** The chart's own values.yaml. */
  readonly defaults: Layer;
  readonly layers: readonly Layer[];
  readonly unseen: readonly Text[];
}

/** A Helm release. Its keys are found by experiment, so that nothing depends on what a chart calls them. */
export class HelmBuild implements Build {
  readonly tool = 'helm';
  readonly name: Text;
  readonly unseen: readonly Text[];
  readonly #stack: ValuesStack;
  readonly #home: string;

  constructor(
    private readonly release: Release,
    private readonly workspace: Workspace,
  ) {
    const { chart, defaults, layers } = release;
    this.name = say`the chart ${chart.name}`;
    this.unseen = release.unseen;
    this.#home = workspace.scratch.folder();
    const subcharts: Layer = {
      values: () => chart.subchartDefaults,
      set() {
        throw new GitOpsError(say`That default of a subchart of ${chart.name} cannot be taken out.`);
      },
    };
    this.#stack = new ValuesStack([subcharts, defaults, ...layers]);
  }

  /** `markers` are laid over the values. They would not pass the chart's schema, so it is left out for them. */
  async render(draft: Draft, markers?: unknown): Promise<RawObject[]> {
    const { scratch, kubeVersion } = this.workspace;
    const { name, namespace, chart } = this.release;
    const texts = this.#stack.read(draft).map(({ layer, own }) => layer.text?.(draft) ?? JSON.stringify(own));
    const [, defaults = '', ...given] = markers ? [...texts, JSON.stringify(markers)] : texts;
    scratch.write(join(chart.folder, 'values.yaml'), defaults);
    for (const [file, text] of chart.schemas) {
      if (markers) rmSync(file, { force: true });
      else scratch.write(file, text);
    }
    const flags = given.map((text, index) => {
      scratch.write(join(this.#home, `${index}.yaml`), text);
      return `--values=${index}.yaml`;
    });
    const apis = new Set(chart.templates.flatMap(({ text }) => [...text.matchAll(COMMON_APIS)].map(([, api]) => api)));
    flags.push(
      ...[...apis].map((api) => `--api-versions=${api}`),
      `--kube-version=${kubeVersion}`,
      `--namespace=${namespace ?? 'default'}`,
    );
    const result = await this.workspace.render(
      'helm',
      ['template', '--skip-tests', ...flags, '--', name, chart.folder],
      this.#home,
    );
    if (!result.ok)
      throw new GitOpsError(say`Helm cannot render ${this.name}: ${quote(complaintOf(result, scratch.root))}`);
    return inNamespace(objectsIn(result.stdout, `The output of ${chart.name}`), namespace);
  }

  propose(goal: Goal, draft: Draft, judge: Judge): Promise<boolean> {
    const values = this.#stack.merged(draft);
    return searchKeys({
      goal,
      judge,
      candidates: new Candidates(values, this.release.chart.templates),
      attempt: (writes) => this.#attempt(writes, draft, judge),
      renderWith: (writes) =>
        this.render(draft, overlayOf(writes, values)).then(
          (objects) => counterpartOf(goal.rendered, objects),
          (error) => {
            if (error instanceof LimitError || !(error instanceof GitOpsError)) throw error;
            return undefined;
          },
        ),
    });
  }

  /** Another layer would render the same, so it is tried only where the better one cannot be written. */
  async #attempt(writes: readonly KeyWrite[], draft: Draft, judge: Judge): Promise<boolean> {
    const stack = this.#stack;
    const attempt = async (layers: Layer[], write: (next: Draft, write: KeyWrite, aliases: AliasPolicy) => Draft) => {
      const judgements: Judgement[] = [];
      for (const aliases of ALIAS_POLICIES) {
        if (judgements.includes('exact')) break;
        const make = () => writes.reduce((next, each) => write(next, each, aliases), draft);
        judgements.push(
          await judge.attempt(
            make,
            [...new Set(layers)].flatMap(({ notes = [] }) => notes),
          ),
        );
      }
      return judgements;
    };
    for (const layer of stack.writable) {
      const targets = writes.map(({ key }) => stack.layerFor(draft, key, layer));
      const judgements = await attempt(targets, (next, write, aliases) => stack.write(next, write, layer, aliases));
      if (judgements.includes('exact')) return true;
      if (judgements.every((judgement) => judgement === 'unwritable')) continue;
      const removed = writes.filter(({ value }) => value === undefined);
      if (judgements.includes('inexact') || removed.length === 0) return false;
      const holders = removed.flatMap(({ key }) => stack.holdersOf(draft, key));
      const thorough = await attempt([...targets, ...holders], (next, write, aliases) =>
        removed.includes(write)
          ? stack.removeEverywhere(next, write.key, aliases)
          : stack.write(next, write, layer, aliases),
      );
      return thorough.includes('exact');
    }
    return false;
  }
}

/** The writes as a values file, which has to repeat any list that it changes. */
function overlayOf(writes: readonly KeyWrite[], values: unknown): unknown {
  return writes.reduce<unknown>((overlay, { key, value }) => {
    const list = outermostList(key);
    const whole = withValue(valueAt(overlay, list) ?? valueAt(values, list), key.slice(list.length), value);
    return withValue(overlay, list, whole);
  }, {});
}
