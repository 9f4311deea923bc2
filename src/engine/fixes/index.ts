import type { Fix } from '../diagnosis.js';
import type { Text } from '../text.js';

export async function findFixes(..._: [unknown, unknown, (pod: never, after: never) => unknown]): Promise<Fix<Text>[]> {
  return [];
}
