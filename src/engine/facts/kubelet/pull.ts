import type { ClusterEvent } from '../../../model/event.js';
import type { Pod } from '../../../model/pod.js';
import type { Container } from '../../../model/raw.js';
import type { CauseContext } from '../../pipeline/context.js';
import { eventsOf } from '../../pipeline/subject.js';
import type { ContainerState } from './containers.js';

/** In the words of containerd, CRI-O, Docker and the common registries. The first match wins. */
const PULL_PROBLEMS = [
  ['pull-rate-limited', /toomanyrequests|too many requests|rate limit|rate exceeded|QPS exceeded/i],
  ['wrong-platform', /no match for platform|no matching manifest for|no image found in (manifest list|image index)/i],
  [
    'pull-failed',
    /no space left on device|disk quota exceeded|failed to extract layer|could not fetch content descriptor/i,
  ],
  ['pull-failed', /\b5\d\d (Internal|Not Impl|Bad Gateway|Service|Gateway|Insufficient)|status( code)?:? 5\d\d\b/i],
  ['registry-untrusted', /x509:|tls: failed to verify|HTTP response to HTTPS client/i],
  ['registry-unreachable', /proxyconnect/],
  ['pull-denied', /unauthorized|forbidden|\bdenied\b|authentication required|authorization failed|no basic auth cred/i],
  ['pull-denied', /insufficient_scope|invalid username\/password/i],
  ['registry-unreachable', /no such host|dial tcp|i\/o timeout|connection (refused|reset)|network is unreachable/i],
  ['registry-unreachable', /handshake timeout|Client\.Timeout|server misbehaving|timeout awaiting response/i],
  ['image-not-found', /not ?found|manifest[ _]unknown|name[ _]unknown|does not exist|was deleted or has expired/i],
] as const;

export type PullProblem = (typeof PULL_PROBLEMS)[number][0];

export function parseImage(image = ''): { registry: string; repository: string; version: string } {
  const [name = '', digest] = image.split('@');
  const [, repository = name, tag] = /^(.*):([^:/]+)$/.exec(name) ?? [];
  const [first = '', ...path] = repository.split('/');
  const hasHost = path.length > 0 && (/[.:]/.test(first) || first === 'localhost');
  return { registry: hasHost ? first : 'docker.io', repository, version: digest ?? tag ?? 'latest' };
}

/** The message less the names in it: an image may well be called `not-found` or `forbidden`. */
export function withoutImageNames(message: string, { image }: Container): string {
  return message.replace(/"[^"\s]*"|https?:\/\/\S+/g, '').replaceAll(parseImage(image).repository, '');
}

/** Why a pull fails. The status has the latest attempt's message; events are rate-limited, and may have an older one. */
export function failedPull({ container, status }: ContainerState, events: readonly ClusterEvent[]) {
  const said = status.state?.waiting?.message?.replace(/^Back-off pulling image "[^"]*"$/, '');
  const isFailure = ({ message }: ClusterEvent) =>
    /^Failed to (pull|inspect) image/i.test(message) && message.includes(`${container.image}"`);
  const message = said || events.find(isFailure)?.message;
  const words = withoutImageNames(message ?? '', container);
  return { problem: PULL_PROBLEMS.find(([, pattern]) => pattern.test(words))?.[0] ?? 'pull-failed', message };
}

export interface Pull {
  readonly image: string;
  readonly since: number;
  readonly isDone: boolean;
}

/** The pulls that a pod's events tell of, newest first. The kubelet reports `Pulling` as it puts one in its queue. */
export function pullsIn(events: readonly ClusterEvent[]): Pull[] {
  return events.flatMap(({ reason, message, lastAt: since }) => {
    const image = reason === 'Pulling' && /"([^"]+)"/.exec(message)?.[1];
    if (!image) return [];
    const isEnd = (end: ClusterEvent) =>
      end.reason !== 'Pulling' && end.lastAt >= since && end.message.includes(`"${image}"`);
    return [{ image, since, isDone: events.some(isEnd) }];
  });
}

const MAX_NEIGHBOURS_READ = 12;

/**
 * The oldest unfinished pull of another image on the pod's node. By default the kubelet pulls one image at a time, so
 * `own` waits behind it. A later pull that has ended shows that this kubelet pulls side by side.
 */
export async function pullAhead({ snapshot, lookup, record }: CauseContext, own: Pull) {
  const others = snapshot.podsOn(record.nodeName ?? '').filter(({ uid }) => uid !== record.uid);
  const isCreating = ({ waitingReason = '' }: Pod) => /^(ContainerCreating|PodInitializing)$/.test(waitingReason);
  const creating = others.filter(isCreating).toSorted((a, b) => a.createdAt - b.createdAt);
  if (creating.length === 0) return undefined;
  const newest = others.filter((pod) => !isCreating(pod)).toSorted((a, b) => b.createdAt - a.createdAt);
  const read = [...creating.slice(0, MAX_NEIGHBOURS_READ), ...newest.slice(0, MAX_NEIGHBOURS_READ / 2)].map(
    async (pod) => pullsIn(await eventsOf({ record: pod }, lookup)).map((pull) => ({ ...pull, pod })),
  );
  const pulls = (await Promise.all(read)).flat().toSorted((a, b) => a.since - b.since);
  const first = pulls.find(({ isDone, pod }) => !isDone && isCreating(pod));
  if (!first || first.since >= own.since || first.image === own.image) return undefined;
  return pulls.some(({ isDone, since }) => isDone && since > first.since) ? undefined : first;
}
