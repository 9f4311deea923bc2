import type { V1RuntimeClass } from '@kubernetes/client-node';
import { found } from '../../../model/lookup.js';
import type { Stored } from '../../../model/raw.js';
import { formatTaint } from '../../../model/taints.js';
import { kinded, list, say } from '../../../model/text.js';
import { editObject } from '../../proposals/proposal.js';
import { type Author, type AuthorFinder, selectsBy, withLabels } from './author.js';
import { fieldWords, labelIn } from './pod-fields.js';

type RuntimeClass = Stored<V1RuntimeClass>;

export const runtimeClassAuthors: AuthorFinder = async ({ pod, lookup }, suspects) => {
  const { runtimeClassName } = pod.spec;
  if (!runtimeClassName || suspects.length === 0) return [];
  const root = { apiVersion: 'node.k8s.io/v1', kind: 'RuntimeClass', name: runtimeClassName };
  const runtimeClass = found(await lookup.get<RuntimeClass>(root));
  const { nodeSelector, tolerations = [] } = runtimeClass?.scheduling ?? {};
  const name = kinded(root);
  const scheduling: Author = {
    name,
    root,
    wrote: (field) =>
      selectsBy(nodeSelector, field) ||
      (field.section === 'tolerations' && tolerations.some((each) => formatTaint(each) === field.key)),
    describe: (fields) => say`${name} adds ${list(fields.map(fieldWords), 2)} to every pod that uses it.`,
    change(wanted) {
      if (wanted.some(({ section }) => section !== 'nodeSelector')) return undefined;
      const labels = withLabels(nodeSelector, wanted);
      // With no label left, the pods would go to nodes that lack the runtime.
      if (Object.keys(labels).length === 0) return undefined;
      const edit = editObject<RuntimeClass>(root, (object) => {
        object.scheduling = { ...object.scheduling, nodeSelector: labels };
      });
      const isLooser = Object.keys(labels).length < Object.keys(nodeSelector ?? {}).length;
      return {
        changes: [edit],
        assumption: isLooser
          ? say`It assumes that the runtime ${runtimeClass?.handler ?? ''} is installed there.`
          : undefined,
        warnings: [say`It applies to every new pod that uses this RuntimeClass.`],
      };
    },
    advise(fields) {
      const labels = fields.filter(({ section }) => section === 'nodeSelector').map(labelIn);
      return labels.length > 0
        ? say`Label the nodes that have the runtime ${runtimeClass?.handler ?? ''} with ${list(labels)}, or correct ${name}`
        : say`Correct ${'scheduling.tolerations'} in ${name}`;
    },
  };
  const overhead: Author = {
    name,
    root,
    yields: true,
    wrote: ({ section }) => section === 'overhead',
    advise: () => say`If the runtime needs less than that, lower ${'overhead.podFixed'} in ${name}`,
  };
  return [scheduling, overhead];
};
