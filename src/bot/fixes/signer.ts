import {
  createCipheriv,
  createDecipheriv,
  createHash,
  createHmac,
  hkdfSync,
  randomBytes,
  timingSafeEqual,
} from 'node:crypto';
import { z } from 'zod';
import type { Environment } from '../../config/schema/environment.js';
import { memoize } from '../../util/memo.js';

export const Signed = z.object({ body: z.string(), signature: z.string() });
export type Signed = z.output<typeof Signed>;

const CIPHER = 'aes-256-gcm';
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

export function digestOf(value: unknown): string {
  return createHash('sha256').update(JSON.stringify(value)).digest('base64url');
}

/**
 * Keeps whoever can write to the store, but lacks the secret, from making or altering what leads to a write. The
 * `purpose` names the kind of record and its key, so that a genuine one is worthless in another place.
 */
export class Signer {
  readonly #signingKey: Buffer;
  readonly #sealingKey: Buffer;

  constructor(secret: string) {
    const derive = (use: string) => Buffer.from(hkdfSync('sha256', secret, 'why-pending', use, 32));
    this.#signingKey = derive('sign');
    this.#sealingKey = derive('seal');
  }

  sign(purpose: string, value: unknown): Signed {
    const body = JSON.stringify(value);
    return { body, signature: this.#mac(purpose, body).toString('base64url') };
  }

  /** Undefined for anything that was not signed with this secret for this purpose. */
  verify<T>(purpose: string, { body, signature }: Signed, schema: z.ZodType<T>): T | undefined {
    const [given, wanted] = [Buffer.from(signature, 'base64url'), this.#mac(purpose, body)];
    if (given.length !== wanted.length || !timingSafeEqual(given, wanted)) return undefined;
    return schema.safeParse(JSON.parse(body)).data;
  }

  /** Signs and also encrypts, for what may hold environment values. */
  seal(purpose: string, value: unknown): string {
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv(CIPHER, this.#sealingKey, nonce).setAAD(Buffer.from(purpose));
    const secret = Buffer.concat([cipher.update(JSON.stringify(value)), cipher.final()]);
    return Buffer.concat([nonce, cipher.getAuthTag(), secret]).toString('base64');
  }

  unseal<T>(purpose: string, sealed: string, schema: z.ZodType<T>): T | undefined {
    const bytes = Buffer.from(sealed, 'base64');
    try {
      const decipher = createDecipheriv(CIPHER, this.#sealingKey, bytes.subarray(0, NONCE_BYTES), {
        authTagLength: TAG_BYTES,
      })
        .setAAD(Buffer.from(purpose))
        .setAuthTag(bytes.subarray(NONCE_BYTES, NONCE_BYTES + TAG_BYTES));
      const text = Buffer.concat([decipher.update(bytes.subarray(NONCE_BYTES + TAG_BYTES)), decipher.final()]);
      return schema.parse(JSON.parse(text.toString()));
    } catch {
      return undefined;
    }
  }

  #mac(purpose: string, body: string): Buffer {
    return createHmac('sha256', this.#signingKey)
      .update(JSON.stringify([purpose, body]))
      .digest();
  }
}

export const signerFor = memoize((env: Environment) => {
  const secret = env.WHY_PENDING_SIGNING_KEY ?? env.SLACK_BOT_TOKEN;
  if (!secret) throw new Error('Fixes cannot be signed without SLACK_BOT_TOKEN or WHY_PENDING_SIGNING_KEY.');
  return new Signer(secret);
});
