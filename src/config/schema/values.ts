import { z } from 'zod';

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const AMOUNT = /(\d+(?:\.\d+)?)\s?(ms|s|m|h|d)\s?/g;
const LONGEST_MS = 365 * 86_400_000;

function millisecondsIn(text: string): number {
  if (text.replace(AMOUNT, '') !== '') return Number.NaN;
  const amounts = [...text.matchAll(AMOUNT)].map(([, amount, unit = '']) => Number(amount) * (UNIT_MS[unit] ?? 0));
  return Math.round(amounts.reduce((sum, amount) => sum + amount, 0));
}

const DURATION = 'must be a duration from 1s to 365d, with its unit, such as 30s, 5m or 1h30m';

/** Parses to milliseconds. Give it a default with `.prefault('5m')`. */
export const durationSetting = z
  .string(DURATION)
  .meta({ title: 'duration' })
  .transform(millisecondsIn)
  .pipe(z.number(DURATION).min(1000, DURATION).max(LONGEST_MS, DURATION));

function patterned(title: string, pattern: RegExp, message: string) {
  return z.string(message).regex(pattern, message).meta({ title });
}

export const channelId = patterned(
  'channel ID',
  /^[CGD][A-Z0-9]{2,}$/,
  'must be a channel ID such as C0123456789, not a name (Slack shows the ID at the foot of the channel’s details)',
);

export const userId = patterned(
  'member ID',
  /^[UW][A-Z0-9]{2,}$/,
  'must be a member ID such as U0123456789 (in Slack: profile, More, Copy member ID)',
);

export const userGroupId = patterned('user group ID', /^S[A-Z0-9]{2,}$/, 'must be a user group ID such as S0123456789');

export const mentionId = patterned(
  'member or user group ID',
  /^[UWS][A-Z0-9]{2,}$/,
  'must be a member ID such as U0123456789 or a user group ID such as S0123456789',
);

/** Wherever a key named `clusters` lists these, the loader checks that each is one of the configured clusters. */
export const clusterName = patterned(
  'cluster name',
  /^[A-Za-z0-9][\w.-]{0,62}$/,
  'must be up to 63 ASCII letters, digits, dots, dashes and underscores, starting with a letter or digit',
);

export const namePattern = patterned(
  'name pattern',
  /^[a-z0-9*.-]{1,253}$/,
  'must be a Kubernetes name in lower case, in which * stands for any characters',
);

/** A section that may be left out, or left empty, to get its defaults. */
export function configSection<Shape extends z.ZodRawShape>(shape: Shape) {
  const object = z.strictObject(shape);
  return object.prefault({} as z.input<typeof object>);
}
