import { type Path, valueAt } from '../model/difference.js';
import type { RawObject } from '../model/raw.js';
import { identityOf, refOf } from '../model/reference.js';
import type { ObjectChange, ObjectField } from '../model/source.js';
import { say } from '../model/text.js';
import { GitOpsError } from './error.js';
import { withValue } from './values.js';
import type { Checkout } from './workspace/checkout.js';

interface FileDraft {
  readonly checkout: Checkout;
  readonly text: string;
  /** The keys that were changed in it, as people write them. */
  readonly keys: readonly string[];
}

/** Changes that are being tried. Nothing is written to a checkout, and each change gives a new draft. */
export class Draft {
  constructor(
    /** By absolute path. */
    readonly files: ReadonlyMap<string, FileDraft> = new Map(),
    /** Changes to deploying objects, such as an Application's inline values, which have yet to be traced to a file. */
    readonly objects: ReadonlyMap<string, ObjectChange> = new Map(),
  ) {}

  textOf(checkout: Checkout, file: string): string | undefined {
    return this.files.get(file)?.text ?? checkout.textOf(file);
  }

  withText(checkout: Checkout, file: string, text: string, keys: readonly string[]): Draft {
    if (text === this.textOf(checkout, file)) return this;
    // Its checksum covers the keys that are in the clear too.
    if (/^\s+"?mac"?: "?ENC\[/m.test(text))
      throw new GitOpsError(say`${checkout.nameOf(file)} is encrypted with SOPS, and cannot be edited here.`);
    const allKeys = [...new Set([...(this.files.get(file)?.keys ?? []), ...keys])];
    return new Draft(new Map(this.files).set(file, { checkout, text, keys: allKeys }), this.objects);
  }

  fieldValue({ object, path }: ObjectField, below: Path = []): unknown {
    return valueAt(this.objects.get(identityOf(refOf(object)))?.after ?? object, [...path, ...below]);
  }

  withField({ object, path }: ObjectField, value: unknown, below: Path = []): Draft {
    const after = withValue(this.fieldValue({ object, path: [] }), [...path, ...below], value) as RawObject;
    return new Draft(this.files, new Map(this.objects).set(identityOf(refOf(object)), { before: object, after }));
  }

  /** Equal for two drafts that make the same changes. */
  get fingerprint(): string {
    const texts = [...this.files].map(([file, { text }]) => [file, text]);
    return JSON.stringify([texts, [...this.objects.values()].map(({ after }) => after)]);
  }
}
