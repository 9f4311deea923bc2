import { dirname, resolve } from 'node:path';
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import type { Cluster, User } from '@kubernetes/client-node/dist/config_types.js';
import { load, YAMLException } from 'js-yaml';
import { isRecord } from '../../model/difference.js';
import { InputError } from '../api/error.js';
import { readTextFile } from '../input.js';

/** KubeConfig's entries, with the fields that it drops. */
export type ClusterEntry = Cluster & {
  readonly 'disable-compression'?: boolean;
  readonly extensions?: { name: string; extension?: unknown }[];
};
export type UserEntry = User & {
  readonly tokenFile?: string;
  readonly 'as-groups'?: string[];
  readonly 'as-user-extra'?: Record<string, string[]>;
};

type Entries<Key extends string, Entry> = ({ name: string } & { [key in Key]?: Entry })[];

const LISTS = /^(clusters|users|contexts|extensions|args|env|as-groups)$/;
const TEXTS = /^(name|namespace|server|proxy-url|token(File)?|command|as|(certificate|client|tls)-.*)$/;
const FREE_FORM = /^(extension|config|as-user-extra)$/;

/** As kubectl reads it: `null` and `""` mean unset, and a number may stand for text. KubeConfig checks no types. */
function normalized(value: unknown, key = ''): unknown {
  if (FREE_FORM.test(key)) return value;
  if (LISTS.test(key) && !Array.isArray(value)) throw new TypeError(`${key}: expected array`);
  if (typeof value === 'number') return String(value);
  if (TEXTS.test(key) && typeof value !== 'string') throw new TypeError(`${key}: expected text`);
  if (Array.isArray(value)) return value.map((item) => normalized(item));
  if (!isRecord(value)) return value;
  // KubeConfig would prefer a file to inline data, and would read `token-file`, which kubectl does not know.
  const isSet = (name: string) => (value[name] ?? '') !== '';
  const names = Object.keys(value).filter((name) => isSet(name) && !isSet(`${name}-data`) && name !== 'token-file');
  return Object.fromEntries(names.map((name) => [name, normalized(value[name], name)]));
}

function parse(text: string, folder: string) {
  const document = normalized(load(text, { json: true }) ?? {});
  if (!isRecord(document)) throw new TypeError('expected clusters, users and contexts');
  const file = new KubeConfig();
  file.loadFromString(JSON.stringify(document), { onInvalidEntry: 'filter' });
  file.makePathsAbsolute(folder);
  const written = document as { clusters: Entries<'cluster', ClusterEntry>; users: Entries<'user', UserEntry> };
  const clusters = file.clusters.map((cluster): ClusterEntry => {
    return { ...written.clusters.find(({ name }) => name === cluster.name)?.cluster, ...cluster };
  });
  const users = file.users.map(({ exec, ...user }): UserEntry => {
    const { tokenFile, ...rest } = written.users.find(({ name }) => name === user.name)?.user ?? {};
    if (exec && !exec.command) throw new TypeError('exec: expected a command');
    if (exec && /[/\\]/.test(exec.command)) exec.command = resolve(folder, exec.command);
    return { ...rest, ...user, exec, tokenFile: tokenFile && resolve(folder, tokenFile) };
  });
  return { clusters, users, contexts: file.contexts, currentContext: file.currentContext };
}

/** One kubeconfig file, with every path made absolute. */
export function readKubeconfig(path: string) {
  const label = `The kubeconfig ${path}`;
  const text = readTextFile(path, label);
  try {
    return parse(text, resolve(dirname(path)));
  } catch (error) {
    if (!(error instanceof YAMLException)) throw new InputError(`${label} is malformed (${(error as Error).message}).`);
    // The parser's own message quotes the lines around the fault, which may hold a token.
    throw new InputError(`${label} is not valid YAML near line ${(error.mark?.line ?? 0) + 1}.`);
  }
}
