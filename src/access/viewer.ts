import type { Snapshot } from '../model/snapshot.js';
import { SEES_EVERYTHING, type Viewer } from '../model/text.js';
import type { WorkloadKind } from '../model/workload.js';
import { covers, isEverything, type Scope } from './scope.js';

const WITHHELD = '(withheld)';
const WORKLOAD_KINDS: WorkloadKind[] = ['Deployment', 'ReplicaSet', 'StatefulSet', 'DaemonSet', 'Job', 'CronJob'];

/** A name with whatever it is joined to: `ns/pod`, `pod_ns`, `system:serviceaccount:ns:name`, `ns-pod-pvc`, `ns%2Fpod`. */
const COMPOUND = /[a-z\d%]+(?:[-./_:]+[a-z\d%]+)*/gi;
const PERCENT_ESCAPE = /%(?:25)*[\da-f]{2}/g;
/** The most hyphenated parts of a name that is looked for inside a longer one. */
const MOST_PARTS = 10;

/** `namespace "x"` with the quoted name or two before it, which belong to that namespace even if it is gone. */
const IN_NAMESPACE =
  /(?:\\?"[^"\s]+" (?:(?:in|from|of) (?:the )?))?\bnamespaces?(?::? \\?["']([a-z\d-]+)\\?["']|[=:] ?([a-z\d-]+))/gi;
/** The same without quotes, where only a known name can be told from the rest of the sentence. */
const IN_BARE_NAMESPACE = /\S+ (?:in|from|of) (?:the )?namespace ([a-z\d-]+)/g;

/** Plain words that stand where only a name can: in quotes, or after a kind, as in `pod(s) ledger, vault`. */
const PLAIN_NAME =
  /(?<="|\b(?:pod|deployment|statefulset|daemonset|job|claim|pvc)[ /]|\bpod\(s\) (?:[a-z\d.-]+, )*)[a-z]+(?![\w/-]|\.\w)/gi;

const GENERATED_ENDINGS = [/-[a-z\d]{5}$/, /-[a-z\d]{1,10}-[a-z\d]{5}$/, /-\d+$/];

/** Every cluster has this namespace, and messages use the word for other things. */
const ORDINARY_WORD = 'default';

function holds(snapshot: Snapshot, namespace: string, name: string): boolean {
  return Boolean(
    snapshot.pod(namespace, name) ??
      snapshot.claim(namespace, name) ??
      WORKLOAD_KINDS.some((kind) => snapshot.workload({ kind, namespace, name })),
  );
}

/** `a-b-c` gives `a`, `a-b`, `a-b-c`, `b`, `b-c` and `c`. */
function runsOf(word: string): string[] {
  const parts = word.split('-');
  return parts.flatMap((_, start) =>
    parts.slice(start, start + MOST_PARTS).map((_, more) => parts.slice(start, start + more + 1).join('-')),
  );
}

/**
 * Free text has no structure to go by, so every word that is the name of a hidden namespace, or of a pod, workload or
 * claim that only hidden namespaces hold, is withheld together with what it is joined to.
 */
function scrubber(canSee: Viewer['canSee'], snapshot: Snapshot): Viewer['scrub'] {
  const names = snapshot.tables.namespaces.all().map(({ name }) => name);
  const visible = names.filter(canSee);
  const hidden = new Set(names.filter((name) => !canSee(name)));
  const verdicts = new Map<string, boolean>();

  // A pod that is gone still bears its workload's name.
  const isHeldIn = (namespaces: Iterable<string>, word: string) => {
    const stems = new Set([word, ...GENERATED_ENDINGS.map((ending) => word.replace(ending, ''))]);
    return [...namespaces].some((namespace) => [...stems].some((stem) => holds(snapshot, namespace, stem)));
  };

  function namesHiddenObject(word: string): boolean {
    const verdict = verdicts.get(word) ?? (isHeldIn(hidden, word) && !isHeldIn(visible, word));
    verdicts.set(word, verdict);
    return verdict;
  }

  // A plain word such as `scheduler` is more likely to be that word than an object's name, so it is left alone here.
  const isHiddenName = (word: string) => hidden.has(word) || (/[-\d]/.test(word) && namesHiddenObject(word));
  const isVisibleName = (word: string) => visible.includes(word) || snapshot.node(word) || isHeldIn(visible, word);
  const holdsHiddenName = (word: string) =>
    runsOf(word).some((run) => run !== ORDINARY_WORD && isHiddenName(run)) && !isVisibleName(word);

  function isSecret(compound: string): boolean {
    const plain = compound.toLowerCase().replace(PERCENT_ESCAPE, '/');
    if (plain === ORDINARY_WORD) return false;
    const words = new Set([...plain.split(/[./_:%]+/), ...plain.split(/[/_:%]+/)]);
    return [...words].some((word) => isHiddenName(word) || holdsHiddenName(word));
  }

  return (message) =>
    message
      .replace(IN_NAMESPACE, (phrase, quoted, assigned) => (canSee(quoted ?? assigned) ? phrase : WITHHELD))
      .replace(IN_BARE_NAMESPACE, (phrase, namespace) => (hidden.has(namespace) ? WITHHELD : phrase))
      .replace(PLAIN_NAME, (word) => (namesHiddenObject(word.toLowerCase()) ? WITHHELD : word))
      .replace(COMPOUND, (compound) => (isSecret(compound) ? WITHHELD : compound));
}

/** Use it while the snapshot is pinned. */
export function viewerOf(scope: Scope, snapshot: Snapshot): Viewer {
  if (isEverything(scope)) return SEES_EVERYTHING;
  const known = new Map<string, boolean>();
  const canSee = (namespace: string) => {
    if (!known.has(namespace)) known.set(namespace, covers(scope, namespace));
    return known.get(namespace) === true;
  };
  return { canSee, scrub: scrubber(canSee, snapshot) };
}
