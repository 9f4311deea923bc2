import type { RawObject } from '../../model/raw.js';
import type { DeploymentSource, Origin } from '../../model/source.js';
import type { Text } from '../../model/text.js';
import type { Build } from '../build.js';
import { counterpartOf, driftOf } from '../compare.js';
import { Draft } from '../draft.js';
import { type GitOpsError, orRefusal } from '../error.js';
import { openBuild } from '../open-build.js';
import type { Checkout } from '../workspace/checkout.js';
import { LimitError } from '../workspace/programs.js';
import type { Workspace } from '../workspace/workspace.js';

export interface SourceMatch {
  readonly build: Build;
  readonly label: Text;
  /** In how many fields its render differs from the live object. */
  readonly distance: number;
}

export const closestMatches = (matches: readonly SourceMatch[]) =>
  matches.filter(({ distance }) => matches.every((other) => distance <= other.distance));

/** Both ways round, so that a render which leaves a field out is further than one that has it right. */
function distanceBetween(rendered: RawObject, live: RawObject): number {
  const content = (object: RawObject) => ({
    ...object,
    metadata: { labels: object.metadata.labels },
    status: undefined,
  });
  return driftOf(content(rendered), live).length + driftOf(content(live), rendered).length;
}

/** Renders what might be an object's source, and measures how close it comes. */
export class Matcher {
  /** Why something that might have been the source could not be rendered. */
  readonly failures: GitOpsError[] = [];

  constructor(
    readonly live: RawObject,
    readonly checkout: Checkout,
    readonly workspace: Workspace,
  ) {}

  sourceAt(path: string): DeploymentSource {
    return {
      at: { ...this.checkout.location, path: this.checkout.nameOf(path) },
      namespace: this.live.metadata.namespace,
    };
  }

  /** Empty if it does not render the object. */
  async match(source: DeploymentSource, label: Text, deployer?: Origin['deployer']): Promise<SourceMatch[]> {
    const matches = await orRefusal(async () => {
      const build = await openBuild(source, deployer, this.workspace);
      const object = counterpartOf(this.live, await build.render(new Draft()));
      return object ? [{ build, label, distance: distanceBetween(object, this.live) }] : [];
    });
    if (Array.isArray(matches)) return matches;
    if (matches instanceof LimitError) throw matches;
    this.failures.push(matches);
    return [];
  }
}
