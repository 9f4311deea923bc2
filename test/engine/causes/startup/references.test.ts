import { describe, expect, it } from 'vitest';
import { codesOf, wordsOf } from '../../../support/explain.js';
import { minutesAgo, object, waiting } from '../../../support/objects.js';
import { explainAssigned, forbidden, offersSteps, writesOf } from './assigned.js';

const configMap = (id, data = {}) => object('v1', 'ConfigMap', id, { data });
const secret = (id) => object('v1', 'Secret', id);
const configError = (message) => waiting('CreateContainerConfigError', message);
const mounting = (source, words) => ({
  volumes: [{ name: 'conf', ...source }],
  status: waiting('ContainerCreating'),
  events: words ? [['FailedMount', `MountVolume.SetUp failed for volume "conf" : ${words}`]] : [],
});
const variable = (valueFrom) => ({ env: [{ name: 'TOKEN', valueFrom }] });
const settings = mounting({ configMap: { name: 'settings' } }, 'configmap "settings" not found');

describe('a missing ConfigMap', () => {
  it.each([
    ['a volume', settings],
    [
      'a projected volume',
      mounting({ projected: { sources: [{ configMap: { name: 'settings' } }] } }, '[configmap "settings" not found]'),
    ],
    [
      'envFrom',
      {
        container: { envFrom: [{ configMapRef: { name: 'settings' } }] },
        status: configError('configmap "settings" not found'),
      },
    ],
    [
      'env',
      {
        container: variable({ configMapKeyRef: { name: 'settings', key: 'a' } }),
        status: configError('configmap "settings" not found'),
      },
    ],
    ['a volume, after the event has expired', mounting({ configMap: { name: 'settings' } })],
  ])('is repointed to its hashed namesake in %s', async (_, shape) => {
    const diagnosis = await explainAssigned({ ...shape, objects: [configMap('shop/settings-5hg4k7c2mt', { a: '' })] });
    expect(codesOf(diagnosis)).toEqual(['configmap-missing']);
    expect(diagnosis.summary).toContain('hash suffix');
    expect(Object.values(writesOf(diagnosis))).toEqual(['settings-5hg4k7c2mt']);
    expect(diagnosis.fixes[0].proof).toBe('modelled');
  });

  it.each([
    ['two hashes tie', settings, ['settings-5hg4k7c2mt', 'settings-b68dt9f4kk']],
    [
      'the near miss lacks a key',
      mounting({ configMap: { name: 'settings', items: [{ key: 'a', path: 'a' }] } }),
      ['setings'],
    ],
    ['the names differ by a number', mounting({ configMap: { name: 'shard-1' } }), ['shard-2']],
  ])('gets no patch when %s', async (_, shape, names) => {
    const diagnosis = await explainAssigned({ ...shape, objects: names.map((name) => configMap(`shop/${name}`)) });
    expect(diagnosis.summary).toContain(names[0]);
    expect(offersSteps(diagnosis)).toBe(false);
  });

  it('is found in another namespace, which only its viewers learn', async () => {
    const objects = [object('v1', 'Namespace', 'default'), configMap('default/settings')];
    expect((await explainAssigned({ ...settings, objects })).summary).toContain('default/settings');
    const viewer = { canSee: (namespace) => namespace === 'shop', scrub: (text) => text };
    const seen = async (objects) => (await explainAssigned({ ...settings, objects, options: { viewer } })).causes;
    expect(await seen(objects)).toEqual(await seen([]));
  });

  it('is no cause when it is optional, or has been created since', async () => {
    expect(codesOf(await explainAssigned(mounting({ configMap: { name: 'settings', optional: true } })))).toEqual([
      'start-stalled',
    ]);
    const restored = await explainAssigned({ ...settings, objects: [configMap('shop/settings')] });
    expect(codesOf(restored)).toEqual(['reference-restored']);
    expect(restored.advice).toBe('wait');
  });
});

describe('a missing Secret', () => {
  const tls = mounting({ secret: { secretName: 'api-tls' } }, 'secret "api-tls" not found');

  it('is repointed to its near miss', async () => {
    const diagnosis = await explainAssigned({ ...tls, objects: [secret('shop/api-tsl'), secret('shop/unrelated')] });
    expect(codesOf(diagnosis)).toEqual(['secret-missing']);
    expect(writesOf(diagnosis)).toEqual({ '/spec/template/spec/volumes/0/secret/secretName': 'api-tsl' });
  });

  it('is traced to what should have written it', async () => {
    const status = { conditions: [{ type: 'Ready', status: 'False', message: 'Issuer not ready' }] };
    const certificate = object('cert-manager.io/v1', 'Certificate', 'shop/api', {
      spec: { secretName: 'api-tls' },
      status,
    });
    const diagnosis = await explainAssigned({ ...tls, objects: [certificate, secret('shop/api-tls-x7k2p')] });
    expect(wordsOf(diagnosis)).toMatch(/Certificate shop\/api should create it.*Issuer not ready/s);
    expect(offersSteps(diagnosis)).toBe(false);
  });

  it('is asked for as metadata only, and only on the word of the kubelet', async () => {
    const asked = [];
    const list = async (query) => {
      if (query.kind === 'Secret') asked.push(query);
      return forbidden(query.kind);
    };
    await explainAssigned({ ...tls, events: [], options: { lookup: { list } } });
    expect(asked).toEqual([]);
    expect(codesOf(await explainAssigned({ ...tls, options: { lookup: { list } } }))).toEqual(['secret-missing']);
    expect(asked).toEqual([{ apiVersion: 'v1', kind: 'Secret', namespace: 'shop', metadataOnly: true }]);
  });
});

describe('a Secret that has appeared', () => {
  const createdAgo = (minutes) =>
    explainAssigned({
      ...mounting({ secret: { secretName: 'tls' } }, 'secret "tls" not found'),
      objects: [object('v1', 'Secret', 'shop/tls', { metadata: { creationTimestamp: minutesAgo(minutes) } })],
    });

  it('is waited for until the kubelet should have tried again', async () => {
    expect([(await createdAgo(0.5)).advice, (await createdAgo(10)).advice]).toEqual(['wait', 'act']);
  });
});

describe('a missing key', () => {
  it('is repointed within a ConfigMap, whose values stay unspoken', async () => {
    const diagnosis = await explainAssigned({
      container: variable({ configMapKeyRef: { name: 'settings', key: 'db-host' } }),
      status: configError("couldn't find key db-host in ConfigMap shop/settings"),
      objects: [configMap('shop/settings', { DB_HOST: 'private.example.test' })],
    });
    expect(codesOf(diagnosis)).toEqual(['config-key-missing']);
    expect(Object.values(writesOf(diagnosis))).toEqual(['DB_HOST']);
    expect(JSON.stringify(diagnosis)).not.toContain('private.example.test');
  });

  it.each([
    [
      {
        container: variable({ secretKeyRef: { name: 'db', key: 'pw' } }),
        status: configError("couldn't find key pw in Secret shop/db"),
      },
    ],
    [
      mounting(
        { secret: { secretName: 'db', items: [{ key: 'pw', path: 'pw' }] } },
        'references non-existent secret key: pw',
      ),
    ],
  ])('of a Secret is left for a person to name', async (shape) => {
    const diagnosis = await explainAssigned({ ...shape, objects: [secret('shop/db')] });
    expect(codesOf(diagnosis)).toEqual(['config-key-missing']);
    expect(diagnosis.fixes.some(({ question }) => question)).toBe(true);
  });
});

describe('other refusals to create a container', () => {
  it('asks for a user id, unless the name is a conventional one', async () => {
    const root = await explainAssigned({
      status: configError('container has runAsNonRoot and image will run as root'),
    });
    expect(codesOf(root)).toEqual(['run-as-non-root']);
    expect(root.fixes[0].question.id).toBe('user/main');
    const status = configError(
      'container has runAsNonRoot and image has non-numeric user (nonroot), cannot verify user is non-root',
    );
    expect(Object.values(writesOf(await explainAssigned({ status })))).toEqual([{ runAsUser: 65532 }]);
  });

  it('quotes what has no cause of its own, but not the command of a hook', async () => {
    const diagnosis = await explainAssigned({ status: waiting('CreateContainerError', 'no command specified') });
    expect(codesOf(diagnosis)).toEqual(['container-not-created']);
    expect(diagnosis.summary).toContain('no command to run');
    const hook = await explainAssigned({
      status: waiting('PostStartHookError', 'Exec lifecycle hook ([login hunter2])'),
    });
    expect(JSON.stringify(hook)).not.toContain('hunter2');
  });
});
