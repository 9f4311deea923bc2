export interface Flags {
  namespace?: string;
  cluster?: string;
  private: boolean;
  allNamespaces: boolean;
  help: boolean;
}

export interface ReadFlags {
  readonly flags: Flags;
  readonly words: string[];
  readonly unknown: string[];
  /** A flag that lacks its value. */
  readonly incomplete: string | undefined;
}

const VALUES = new Map<string, 'namespace' | 'cluster'>([
  ['n', 'namespace'],
  ['ns', 'namespace'],
  ['namespace', 'namespace'],
  ['cluster', 'cluster'],
  ['context', 'cluster'],
]);

const SWITCHES = new Map<string, 'private' | 'allNamespaces' | 'help'>([
  ['private', 'private'],
  ['a', 'allNamespaces'],
  ['all', 'allNamespaces'],
  ['all-namespaces', 'allNamespaces'],
  ['h', 'help'],
  ['help', 'help'],
]);

/** kubectl's flags whose value must not be taken for a name. */
const IGNORED_VALUES = [
  'o',
  'output',
  'c',
  'container',
  'kubeconfig',
  'tail',
  'since',
  'as',
  'field-selector',
  'sort-by',
];

/** Any number of dashes starts a flag, since keyboards turn two into one long one. */
export function readFlags(tokens: readonly string[]): ReadFlags {
  const flags: Flags = { private: false, allNamespaces: false, help: false };
  const words: string[] = [];
  const unknown: string[] = [];
  let incomplete: string | undefined;
  const rest = [...tokens];
  for (let typed = rest.shift(); typed !== undefined; typed = rest.shift()) {
    const token = typed.toLowerCase();
    const [, name, attached] = /^-+([^=]*)(?:=(.*))?$/.exec(token) ?? [];
    if (name === undefined) {
      words.push(typed);
      continue;
    }
    const value = () => attached ?? (rest[0]?.startsWith('-') ? undefined : rest.shift());
    const [field, toggle] = [VALUES.get(name), SWITCHES.get(name)];
    if (field) {
      flags[field] = value()?.toLowerCase();
      if (!flags[field]) incomplete = token;
    } else if (toggle) flags[toggle] = attached !== 'false';
    else if (IGNORED_VALUES.includes(name)) value();
    else if (/^-n(?!o-headers)[a-z\d]/.test(token)) flags.namespace = token.slice(2);
    else if (name) unknown.push(token);
  }
  return { flags, words, unknown, incomplete };
}
