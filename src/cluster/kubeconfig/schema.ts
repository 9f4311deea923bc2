import { z } from 'zod';

/** kubectl writes `null` or `""` for what is unset. */
const unset = <T extends z.ZodType>(schema: T) =>
  z.preprocess((value) => (value === null || value === '' ? undefined : value), schema.optional());

const Word = z.union([z.string(), z.number().transform(String)], 'expected text');
const text = unset(Word);
const flag = unset(z.boolean());
const words = unset(z.array(Word));

const ClusterEntry = z.object({
  server: text,
  'certificate-authority': text,
  'certificate-authority-data': text,
  'insecure-skip-tls-verify': flag,
  'tls-server-name': text,
  'proxy-url': text,
  'disable-compression': flag,
  extensions: unset(z.array(z.object({ name: Word, extension: z.unknown() }))),
});
export type ClusterEntry = z.infer<typeof ClusterEntry>;

const ExecPlugin = z.object({
  apiVersion: text,
  command: Word,
  args: words,
  env: unset(z.array(z.object({ name: Word, value: text }))),
  installHint: text,
  provideClusterInfo: flag,
  interactiveMode: text,
});
export type ExecPlugin = z.infer<typeof ExecPlugin>;

const UserEntry = z.object({
  token: text,
  tokenFile: text,
  'client-certificate': text,
  'client-certificate-data': text,
  'client-key': text,
  'client-key-data': text,
  username: text,
  password: text,
  as: text,
  'as-groups': words,
  'as-user-extra': unset(z.record(z.string(), z.array(Word))),
  exec: unset(ExecPlugin),
  'auth-provider': unset(z.object({ name: Word, config: unset(z.record(z.string(), z.unknown())) })),
});
export type UserEntry = z.infer<typeof UserEntry>;

const ContextEntry = z.object({ cluster: text, user: text, namespace: text });

export const KubeconfigFile = z.object({
  'current-context': text,
  clusters: unset(z.array(z.object({ name: Word, cluster: unset(ClusterEntry) }))),
  users: unset(z.array(z.object({ name: Word, user: unset(UserEntry) }))),
  contexts: unset(z.array(z.object({ name: Word, context: unset(ContextEntry) }))),
});
export type KubeconfigFile = z.infer<typeof KubeconfigFile>;
