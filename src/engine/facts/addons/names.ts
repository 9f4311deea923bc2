import { nodeRef } from '../../../model/reference.js';
import { list, named, type Text } from '../../../model/text.js';

/** The names of things that belong to no other namespace than the reader's: nodes, node groups, the pod's claims. */
export function listNames(items: readonly { readonly name: string }[], most = 3, conjunction = 'and'): Text {
  const names = items.map(({ name }) => name);
  return list(names, most, conjunction);
}

export function nodeNames(nodes: readonly { readonly name: string }[]): Text {
  return list(
    nodes.map(({ name }) => named(nodeRef(name))),
    3,
  );
}
