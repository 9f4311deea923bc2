import { type Path, valueAt } from '../../model/difference.js';
import type { Draft } from '../draft.js';
import { isWithin, mergeValues, withValue } from '../values.js';
import type { AliasPolicy } from '../yaml/edit.js';
import { type Layer, PREFERENCE } from './layers.js';

/** A value to give a key; undefined takes the key out. */
export interface KeyWrite {
  readonly key: Path;
  readonly value: unknown;
}

/** A list is replaced whole, so a key within one is set by setting the list. */
export function outermostList(key: Path): Path {
  const index = key.findIndex((step) => typeof step === 'number');
  return index < 0 ? key : key.slice(0, index);
}

/** A release's layers of values, lowest first, starting with the chart's own. */
export class ValuesStack {
  constructor(readonly layers: readonly Layer[]) {}

  /** Each layer's own values, and the merge of those below it. */
  read(draft: Draft): { layer: Layer; own: unknown; lower: unknown }[] {
    let merged: unknown = {};
    return this.layers.map((layer) => {
      const lower = merged;
      const own = layer.values(draft, lower);
      merged = mergeValues(lower, own);
      return { layer, own, lower };
    });
  }

  merged(draft: Draft): unknown {
    const top = this.read(draft).at(-1);
    return mergeValues(top?.lower, top?.own);
  }

  /** The layers that may take a new key, the release's most specific first. */
  get writable(): Layer[] {
    const visible = this.layers.slice(this.layers.findLastIndex(({ isOpaque }) => isOpaque) + 1);
    return PREFERENCE.flatMap((preference) => visible.filter((layer) => layer.preference === preference).reverse());
  }

  /** The layer that a write meant for `preferred` has to go to: a higher one wins if it sets the key. */
  layerFor(draft: Draft, key: Path, preferred: Layer): Layer {
    const higher = this.read(draft).slice(this.layers.indexOf(preferred) + 1);
    const setter = higher.findLast(({ layer: { onlyKey }, own }) =>
      onlyKey ? isWithin(onlyKey, key) || isWithin(key, onlyKey) : valueAt(own, outermostList(key)) !== undefined,
    );
    return setter?.layer ?? preferred;
  }

  write(draft: Draft, { key, value }: KeyWrite, preferred: Layer, aliases: AliasPolicy): Draft {
    const layer = this.layerFor(draft, key, preferred);
    const { own, lower } = this.read(draft)[this.layers.indexOf(layer)] ?? {};
    const list = outermostList(key);
    if (list !== key && !layer.onlyKey && valueAt(own, list) === undefined) {
      return layer.set(draft, list, withValue(valueAt(lower, list), key.slice(list.length), value), aliases);
    }
    // Only a null takes out what a lower layer sets.
    const isInherited = list === key && valueAt(lower, key) !== undefined;
    return layer.set(draft, key, value === undefined && isInherited ? null : value, aliases);
  }

  /** Takes a key out of each layer that has it, for the charts where a null does not do that. */
  removeEverywhere(draft: Draft, key: Path, aliases: AliasPolicy): Draft {
    return this.holdersOf(draft, key).reduce((next, layer) => layer.set(next, key, undefined, aliases), draft);
  }

  holdersOf(draft: Draft, key: Path): Layer[] {
    return this.read(draft)
      .filter(({ own }) => valueAt(own, key) !== undefined)
      .map(({ layer }) => layer);
  }
}
