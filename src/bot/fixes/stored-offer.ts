import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import type { Diagnosis, Fix } from '../../engine/index.js';
import { kindNamed, type Target } from '../../engine/index.js';
import { identityOf } from '../../model/reference.js';
import { defineCollection } from '../../state/collection.js';
import type { Services } from '../core/services.js';
import { TargetRecord } from '../core/target.js';
import { digestOf, Signed, signerFor } from './signer.js';

export const OFFER_TTL_MS = 7 * 86_400_000;

/** What a button stands for. It never changes, and holds no step: those are computed again at the click. */
export const StoredOffer = z.object({
  id: z.string(),
  cluster: z.string(),
  /** What was asked about. */
  target: TargetRecord,
  /** Its workload, or the bare pod: what has to end up running. */
  subject: TargetRecord,
  /** Of the steps and the diff. */
  digest: z.string(),
  title: z.string(),
  /** Those of the subject and of every object that the fix changes; null for an object in none. */
  namespaces: z.array(z.string().nullable()),
  /** What to lock. */
  objects: z.array(z.string()),
  /** For someone who may not click. */
  commands: z.array(z.string()).optional(),
  question: z
    .object({
      id: z.string(),
      label: z.string(),
      initial: z.string(),
      hint: z.string().optional(),
      byHand: z.string().optional(),
    })
    .optional(),
  /** Set on a fix that came from an answer to the question of the offer `asked`. */
  entered: z.object({ id: z.string(), value: z.string(), asked: z.string() }).optional(),
  /** Set once a person has been shown the edit for a pull request: its id. */
  edit: z.string().optional(),
});
export type StoredOffer = z.output<typeof StoredOffer>;
export type OfferDraft = Omit<StoredOffer, 'id'>;

const OFFERS = defineCollection({ name: 'offers', version: 1, schema: Signed, ttlMs: OFFER_TTL_MS });
const OFFER_IDS = defineCollection({ name: 'offer-ids', version: 1, schema: z.string(), ttlMs: OFFER_TTL_MS / 2 });

export function digestOfFix({ steps, diff }: Fix): string {
  return digestOf([steps, diff]);
}

function subjectOf({ workload, pod }: Diagnosis, target: Target): Target {
  const kind = workload && /^(apps|batch)\//.test(workload.apiVersion) ? kindNamed(workload.kind) : undefined;
  if (workload && kind) return { kind, namespace: target.namespace, name: workload.name };
  return pod && target.kind === 'Pod' ? { kind: 'Pod', ...pod } : target;
}

export function draftOffer(cluster: string, asked: Target, diagnosis: Diagnosis, fix: Fix): OfferDraft {
  const target = TargetRecord.parse(asked);
  const subject = subjectOf(diagnosis, target);
  const touched = fix.steps.map((step) => step.target);
  const kept = fix.steps.filter(({ verb }) => verb !== 'delete').map((step) => step.target);
  const { id = '', label = '', initial = '', hint } = fix.question ?? {};
  return {
    cluster,
    target,
    subject,
    digest: digestOfFix(fix),
    title: fix.title,
    namespaces: [...new Set([subject, ...touched].map(({ namespace }) => namespace ?? null))],
    objects: [...new Set([subject, ...kept].map(identityOf))].sort(),
    commands: fix.commands,
    ...(fix.question && fix.steps.length === 0 ? { question: { id, label, initial, hint } } : {}),
  };
}

/** Undefined for one that has expired, was lost, or was not written by us. */
export async function readOffer({ records, env }: Services, id: string): Promise<StoredOffer | undefined> {
  const signed = await records.of(OFFERS).get(id);
  return signed && signerFor(env).verify(`offer/${id}`, signed, StoredOffer);
}

export function putOffer({ records, env }: Services, offer: StoredOffer): Promise<void> {
  return records.of(OFFERS).put(offer.id, signerFor(env).sign(`offer/${offer.id}`, offer));
}

/** The same fix for the same workload is one offer, whichever of its pods was asked about and wherever it is shown. */
export async function offerIdFor(services: Services, draft: OfferDraft): Promise<string> {
  const keyOf = (offer: OfferDraft) => digestOf(StoredOffer.parse({ ...offer, id: '', target: offer.subject }));
  const ids = services.records.of(OFFER_IDS);
  const key = keyOf(draft);
  const knownId = await ids.get(key);
  const known = knownId === undefined ? undefined : await readOffer(services, knownId);
  if (known && keyOf(known) === key) return known.id;
  const id = randomUUID();
  await putOffer(services, { ...draft, id });
  await ids.put(key, id);
  return id;
}
