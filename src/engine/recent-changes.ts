import type { Investigation } from './investigation.js';
import type { Text } from './text.js';

export async function recentChanges(_: Investigation): Promise<Text[]> {
  return [];
}
