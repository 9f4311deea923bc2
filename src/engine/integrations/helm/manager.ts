import { labelOf } from '../../../model/labels.js';
import type { RawObject } from '../../../model/raw.js';
import type { Text } from '../../../model/text.js';
import { say } from '../../../model/text.js';
import type { Manager } from '../../pipeline/diagnosis.js';

export async function helmRelease({ metadata }: RawObject): Promise<Manager<Text> | undefined> {
  const release = labelOf(metadata.annotations, 'meta.helm.sh/release-name');
  if (!release) return undefined;
  return {
    tool: 'helm',
    selfHeals: false,
    note: say`The next upgrade of the Helm release ${release} may revert a patch. Make the change last in its values.`,
  };
}
