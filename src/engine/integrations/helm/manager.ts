import type { Difference } from '../../../model/difference.js';
import { labelOf } from '../../../model/labels.js';
import { plain, say } from '../../../model/text.js';
import { isAppliedBy, type Recogniser } from '../../facts/management.js';

/** Server-side apply owns each of these as one value, so any change inside one takes it over. */
const ATOMIC = new Set<unknown>(['nodeSelector', 'requiredDuringSchedulingIgnoredDuringExecution']);

/** Adding or removing a field takes nothing from its owner. */
const takesOver = ({ path, before, after }: Difference) =>
  (before !== undefined && after !== undefined) || path.slice(0, -1).some((key) => ATOMIC.has(key));

export const helmRelease: Recogniser = async (object) => {
  const release = labelOf(object.metadata.annotations, 'meta.helm.sh/release-name');
  if (!release) return undefined;
  // Helm 4 installs by server-side apply. A release that Helm 3 installed stays as it was.
  const isServerSide = isAppliedBy(object, /^helm$/, 'Apply') !== undefined;
  return {
    tool: 'helm',
    origin: { sources: [] },
    place: plain('in its values'),
    effectOn: (changes) => ({
      selfHeals: false,
      effect:
        isServerSide && changes.some(takesOver)
          ? say`After a patch, the next upgrade of the Helm release ${release} fails on a conflict, unless it sets the same value or is run with ${'--force-conflicts'}.`
          : say`The next upgrade of the Helm release ${release} may revert a patch.`,
    }),
  };
};
