import type { Lookup } from '../../model/lookup.js';
import type { RawObject } from '../../model/raw.js';
import type { Text } from '../../model/text.js';
import { MANAGERS } from '../integrations/index.js';
import type { Manager } from '../pipeline/diagnosis.js';

/** The tool that will revert a patch to one of these objects; of several, one that does so by itself. */
export async function managerOf(objects: readonly RawObject[], lookup: Lookup): Promise<Manager<Text> | undefined> {
  const checks = objects.flatMap((object) => MANAGERS.map((check) => check(object, lookup)));
  const managers = (await Promise.all(checks)).filter((manager) => manager !== undefined);
  return managers.find((manager) => manager.selfHeals) ?? managers[0];
}
