import { describe, expect, it } from 'vitest';
import { codesOf, explain, wordsOf } from '../../../support/explain.js';
import {
  deployment,
  event,
  minutesAgo,
  node,
  object,
  pod,
  revision,
  waiting,
  withPods,
} from '../../../support/objects.js';
import { explainAssigned, forbidden, offersSteps, writesOf } from './assigned.js';

const image = 'registry.example.test/shop/api:2';
const backOff = waiting('ImagePullBackOff', `Back-off pulling image "${image}"`);
const failure = (words) => ['Failed', `Failed to pull image "${image}": ${words}`];
const pulling = (words, more = {}) => explainAssigned({ image, status: backOff, events: [failure(words)], ...more });
const containerd = `rpc error: code = Unknown desc = failed to pull and unpack image "${image}": failed to resolve reference "${image}": `;
const unauthorized = `${containerd}failed to authorize: failed to fetch anonymous token: unexpected status: 401 Unauthorized`;

describe('a pull that fails', () => {
  it.each([
    ['image-not-found', `${containerd}${image}: not found`],
    ['image-not-found', `reading manifest 2 in registry.example.test/shop/api: manifest unknown`],
    ['image-not-found', `Error response from daemon: manifest for ${image} not found: manifest unknown`],
    ['image-not-found', 'name unknown: repository name not known to registry'],
    ['image-pull-denied', unauthorized],
    ['image-pull-denied', `${containerd}pull access denied, repository does not exist or may require authorization`],
    ['image-pull-denied', `${containerd}unexpected status from HEAD request to https://r.test/v2/a: 403 Forbidden`],
    ['image-pull-denied', 'Error response from daemon: Head "https://r.test/v2/": no basic auth credentials'],
    ['image-pull-denied', 'unable to retrieve auth token: invalid username/password: unauthorized'],
    ['image-rate-limited', `${containerd}429 Too Many Requests - Server message: toomanyrequests: slow down`],
    ['image-wrong-platform', `rpc error: code = NotFound desc = no match for platform in manifest: not found`],
    ['image-wrong-platform', 'no matching manifest for linux/arm64/v8 in the manifest list entries'],
    ['image-wrong-platform', 'choosing image instance: no image found in manifest list for architecture arm64'],
    ['registry-unreachable', `${containerd}failed to do request: dial tcp: lookup registry.example.test: no such host`],
    ['registry-unreachable', 'pinging container registry r.test: Get "https://r.test/v2/": dial tcp: i/o timeout'],
    [
      'registry-untrusted',
      `${containerd}tls: failed to verify certificate: x509: certificate signed by unknown authority`,
    ],
    ['registry-untrusted', `${containerd}http: server gave HTTP response to HTTPS client`],
    ['image-pull-failed', 'failed to extract layer: write /var/lib/containerd/x: no space left on device'],
    ['image-pull-failed', 'unexpected EOF'],
    ['image-pull-failed', `${containerd}failed to authorize: failed to fetch anonymous token: unexpected status: 503`],
    ['image-pull-failed', 'could not fetch content descriptor sha256:1f (layer) from remote: not found'],
    ['registry-unreachable', `${containerd}proxyconnect tcp: dial tcp 10.0.0.9:3128: connect: connection refused`],
  ])('is %s when the runtime says: %s', async (code, words) => {
    const diagnosis = await pulling(words);
    expect(codesOf(diagnosis)).toEqual([code]);
    expect(diagnosis.summary).toContain(image);
    expect(diagnosis.advice).toBe('act');
  });

  it('is not misled by the words in the name of the image', async () => {
    const named = 'example.test/access-denied:1';
    const events = [['Failed', `Failed to pull image "${named}": ${named}: not found`]];
    expect(codesOf(await explainAssigned({ image: named, status: waiting('ErrImagePull'), events }))).toEqual([
      'image-not-found',
    ]);
  });

  it('reads the status once the event has expired, and says so when that holds no reason', async () => {
    const status = waiting('ImagePullBackOff', `Back-off pulling image "${image}": ErrImagePull: ${unauthorized}`);
    expect(codesOf(await explainAssigned({ image, status }))).toEqual(['image-pull-denied']);
    expect((await explainAssigned({ image, status: backOff })).summary).toContain('The reason is unknown');
  });

  it('believes the status over an older event', async () => {
    const status = waiting('ErrImagePull', `${containerd}${image}: not found`);
    const diagnosis = await pulling('dial tcp 10.0.0.1:443: connect: connection refused', { status });
    expect(codesOf(diagnosis)).toEqual(['image-not-found']);
    expect(JSON.stringify(diagnosis)).not.toContain('refused');
  });

  it('singles out neither the tag nor the repository on a bare "not found"', async () => {
    expect((await pulling(`${containerd}${image}: not found`)).summary).toContain('the repository or the tag');
  });

  it.each(['500 Internal Server Error', '502 Bad Gateway', '504 Gateway Timeout'])(
    'blames the registry for %s, and neither the image nor the way there',
    async (status) => {
      const { summary, fixes } = await pulling(`unexpected status from HEAD request to https://r.test/v2/: ${status}`);
      expect(summary).toContain(`server error (${status.slice(0, 3)})`);
      expect(fixes.map(({ title }) => title)).toEqual([expect.stringMatching(/^Have registry/)]);
    },
  );

  it('keeps the end of a long message', async () => {
    expect((await pulling(`${'wrapped: '.repeat(60)}the very point`)).summary).toMatch(/….*the very point”/);
  });

  it('is forgotten once the container has its image', async () => {
    const diagnosis = await explainAssigned({ image, events: [failure('not found')] });
    expect(diagnosis.causes).toEqual([]);
  });

  it("waits out the kubelet's own rate limit", async () => {
    expect((await pulling('pull QPS exceeded')).advice).toBe('wait');
  });

  it('offers the image that the ready pods run', async () => {
    const parent = deployment('shop/api', { image });
    const { template } = deployment('shop/api', { image: 'registry.example.test/shop/api:1' }).spec;
    const current = revision(parent, 2, [{ on: 'n1', status: backOff }]);
    const objects = [
      node('n1'),
      parent,
      revision(parent, 1, ['n1'], { template }),
      current,
      event(current[1], ...failure('not found')),
    ];
    expect(writesOf(await explain('shop/api-r2-0', objects))).toEqual({
      '/spec/template/spec/containers/0/image': 'registry.example.test/shop/api:1',
    });
  });

  it('refuses an entry that is no image name', async () => {
    const options = { entered: { id: 'image/main', value: 'Not An Image' } };
    const { fixes } = await pulling('not found', { options });
    expect(fixes[0].question.error).toContain('is not an image name');
  });

  it('moves an image to the only other architecture', async () => {
    const nodes = ['arm64', 'amd64'].map((arch, index) =>
      node(`n${index + 1}`, { labels: { 'kubernetes.io/arch': arch } }),
    );
    const diagnosis = await pulling('no match for platform in manifest', { nodes });
    expect(diagnosis.summary).toContain('linux/arm64');
    expect(writesOf(diagnosis)).toEqual({ '/spec/template/spec/nodeSelector': { 'kubernetes.io/arch': 'amd64' } });
  });
});

describe('pull secrets', () => {
  const imagePullSecrets = [{ name: 'regcred' }];

  it('names one that is missing, and repoints to its near miss', async () => {
    const diagnosis = await pulling(unauthorized, {
      imagePullSecrets,
      objects: [object('v1', 'Secret', 'shop/reg-cred')],
    });
    expect(wordsOf(diagnosis)).toContain('pull secret shop/regcred does not exist');
    expect(JSON.stringify(writesOf(diagnosis))).toContain('reg-cred');
  });

  it("takes the kubelet's word where Secrets cannot be listed, and never guesses", async () => {
    const options = { lookup: { list: async () => forbidden('Secret') } };
    const warning = [
      'FailedToRetrieveImagePullSecret',
      'Unable to retrieve some image pull secrets (regcred); attempting to pull the image may not succeed.',
    ];
    const told = await pulling(unauthorized, { imagePullSecrets, options, events: [failure(unauthorized), warning] });
    expect(told.summary).toContain('does not exist');
    expect((await pulling(unauthorized, { imagePullSecrets, options })).summary).toContain('no credentials were sent');
  });

  it('offers the one Secret that is named like a pull secret, and never picks between two', async () => {
    const among = (...names) =>
      pulling(unauthorized, { objects: names.map((name) => object('v1', 'Secret', `shop/${name}`)) });
    expect(Object.values(writesOf(await among('db', 'regcred')))).toEqual([imagePullSecrets]);
    expect(offersSteps(await among('ghcr-token', 'regcred'))).toBe(false);
  });

  it('takes the corrected name for a cure, though the status still shows the refusal', async () => {
    const objects = [object('v1', 'Secret', 'shop/reg-cred')];
    const status = waiting('ErrImagePull', unauthorized);
    expect((await explainAssigned({ image, status, imagePullSecrets, objects })).fixes[0].proof).toBe('modelled');
  });

  it.each([
    ['Opaque', 'no basic auth credentials', /is of type `Opaque`, so it is ignored/],
    [undefined, 'no basic auth credentials', /no entry for exactly that host, or is not of type/],
    ['kubernetes.io/dockerconfigjson', 'no basic auth credentials', /no entry for exactly that host\.$/],
    [undefined, 'unexpected status from HEAD request to https://r.test/v2/a: 401 Unauthorized', /wrong or expired\.$/],
  ])('tells why one of type %s is of no use when the answer is: %s', async (type, words, expected) => {
    const objects = [object('v1', 'Secret', 'shop/regcred', { type })];
    expect((await pulling(words, { imagePullSecrets, objects })).summary).toMatch(expected);
  });

  it('waits for the next attempt when one has just been created', async () => {
    const createdAgo = (minutes) => {
      const secret = object('v1', 'Secret', 'shop/regcred', { metadata: { creationTimestamp: minutesAgo(minutes) } });
      return pulling(unauthorized, { imagePullSecrets, objects: [secret] });
    };
    expect((await createdAgo(0.5)).advice).toBe('wait');
    expect((await createdAgo(8)).advice).toBe('act');
  });

  it('finds a missing one in another namespace', async () => {
    const objects = [object('v1', 'Namespace', 'default'), object('v1', 'Secret', 'default/regcred')];
    expect((await pulling(unauthorized, { imagePullSecrets, objects })).summary).toContain('default/regcred');
  });

  it('borrows the one that a ready neighbour uses for the same registry', async () => {
    const objects = withPods(deployment('shop/web', { image: 'registry.example.test/shop/web:1', imagePullSecrets }), [
      'n1',
    ]);
    expect(writesOf(await pulling(unauthorized, { objects }))).toEqual({
      '/spec/template/spec/imagePullSecrets': imagePullSecrets,
    });
  });
});

describe('a pull that is never made', () => {
  it.each([
    ['example.test/app:', 'tag is empty'],
    ['example.test/App:1', 'lower case'],
    ['example.test/app:$TAG', 'placeholder'],
    ['https://example.test/app:1', 'URL scheme'],
  ])('says what is invalid about %s', async (image, flaw) => {
    const diagnosis = await explainAssigned({ image, status: waiting('InvalidImageName') });
    expect(codesOf(diagnosis)).toEqual(['image-name-invalid']);
    expect(diagnosis.summary).toContain(flaw);
  });

  it('lets a never-pull container pull', async () => {
    const diagnosis = await explainAssigned({
      container: { imagePullPolicy: 'Never' },
      status: waiting('ErrImageNeverPull'),
    });
    expect(codesOf(diagnosis)).toEqual(['image-never-pulled']);
    expect(Object.values(writesOf(diagnosis))).toEqual(['IfNotPresent']);
  });
});

describe('a pull under way', () => {
  const began = (minutes) => ['Pulling', `Pulling image "${image}"`, { type: 'Normal', minutes }];
  const diagnose = (...events) => explainAssigned({ image, status: waiting('ContainerCreating'), events });

  it('is worth waiting for, for a while', async () => {
    const diagnosis = await diagnose(began(4), ['FailedCreatePodSandBox', 'earlier trouble', { minutes: 6 }]);
    expect(codesOf(diagnosis)).toEqual(['image-pulling']);
    expect(diagnosis.advice).toBe('wait');
    expect((await diagnose(began(40))).advice).toBe('act');
  });

  describe("beside another pod's", () => {
    const neighbour = (id, status, ...events) => {
      const other = pod(id, { on: 'n1', status });
      return [
        other,
        events.map(([reason, message, more]) => event(other, reason, message, { type: 'Normal', ...more })),
      ];
    };
    const ahead = (minutes, name = 'example.test/model:1') =>
      neighbour('ml/trainer', waiting('ContainerCreating'), ['Pulling', `Pulling image "${name}"`, { minutes }]);
    const beside = (objects, options?) =>
      explainAssigned({ image, status: waiting('ContainerCreating'), events: [began(2)], objects, options });

    it('is queued, which is worth only a short wait', async () => {
      const diagnosis = await beside(ahead(9));
      expect(wordsOf(diagnosis)).toMatch(/queued behind.*example\.test\/model:1 for Pod ml\/trainer/s);
      expect([diagnosis.advice, (await beside(ahead(3))).advice]).toEqual(['act', 'wait']);
    });

    it('is not queued behind a later pull, the same image, or on a node that pulls side by side', async () => {
      const overtaking = neighbour(
        'ml/quick',
        undefined,
        ['Pulling', 'Pulling image "example.test/quick:1"', { minutes: 5 }],
        ['Pulled', 'Successfully pulled image "example.test/quick:1"', { minutes: 4 }],
      );
      for (const objects of [ahead(1), ahead(9, image), [ahead(9), overtaking]]) {
        expect((await beside(objects)).summary).toContain('still being pulled');
      }
    });

    it('hides the other pod and its image from a viewer of one namespace', async () => {
      const viewer = { canSee: (namespace) => namespace === 'shop', scrub: (text) => text };
      expect(JSON.stringify(await beside(ahead(9), { viewer }))).not.toMatch(/trainer|model:1/);
    });
  });

  it('is over once the image has been pulled', async () => {
    const diagnosis = await diagnose(began(4), ['Pulled', `Successfully pulled image "${image}"`, { type: 'Normal' }]);
    expect(codesOf(diagnosis)).not.toContain('image-pulling');
  });
});
