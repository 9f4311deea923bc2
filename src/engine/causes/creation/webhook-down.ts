import type { V1Service } from '@kubernetes/client-node';
import type { Stored } from '../../../model/raw.js';
import { kinded, NOTHING, quote, say, type Text } from '../../../model/text.js';
import { controllerFault } from '../../facts/addons/health.js';
import { workloadsBehind } from '../../facts/addons/services.js';
import { creationFailureOf } from '../../facts/creation-failure.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { Finding } from '../../pipeline/finding.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';
import { refused } from './refusal.js';
import { findWebhook, type Webhook } from './webhooks.js';

type Fault = Partial<Finding> & { state: Text; links: Text[] };

async function backendFault(context: CauseContext, { service, configuration }: Webhook): Promise<Fault | undefined> {
  const { lookup, snapshot, workload } = context;
  if (!service) return undefined;
  const read = await lookup.get<Stored<V1Service>>(service);
  if (read.status === 'unknown') return undefined;
  const owner = configuration ? kinded(configuration) : say`the webhook's configuration`;
  const abandoned = (state: Text): Fault => ({
    state,
    links: [say`The webhook seems to be left over from something that was uninstalled: ${state}.`],
    proposals: [advise(say`Install the webhook's server again, or delete ${owner} if it is no longer wanted`)],
  });
  if (read.status === 'missing') return abandoned(say`its ${kinded(service)} does not exist`);
  const backends = await workloadsBehind(context, read.value);
  if (backends.some(({ uid }) => uid === workload?.uid) && !backends.some(({ ready }) => ready > 0)) {
    return {
      state: say`it is served by this very workload, which cannot start without its consent`,
      links: [say`${kinded(service)} selects this workload's pods, so the webhook blocks its own server.`],
      proposals: [advise(say`Exempt the webhook's own namespace in the ${'namespaceSelector'} of ${owner}`)],
    };
  }
  const fault = await controllerFault(
    context,
    backends,
    say`It assumes that the webhook admits the pod once it answers.`,
  );
  if (fault) {
    const { state, chain, proposals, root, waiting, deadline } = fault;
    const links = [say`${kinded(service)} has no ready endpoint: it is served by ${kinded(fault.workload)}.`, ...chain];
    return { state: say`its server, ${kinded(fault.workload)}, ${state}`, links, proposals, root, waiting, deadline };
  }
  const { selector } = read.value.spec ?? {};
  const selected = snapshot.podsMatching(service.namespace, selector && { matchLabels: selector });
  const empty = selector && selected.length === 0 && !snapshot.lacks('Pod');
  return empty ? abandoned(say`no pod is behind its ${kinded(service)}`) : undefined;
}

function connectionFault(error: string): Fault {
  const [state, cure] = /x509|tls:/.test(error)
    ? [
        say`the API server does not accept its TLS certificate`,
        say`Renew the webhook's certificate, or its ${'caBundle'}`,
      ]
    : [
        say`the call fails with ${quote(error)}`,
        say`Check that the webhook's server is up, and that the API server can reach it`,
      ];
  return { state, links: [say`The last call failed with ${quote(error)}.`], proposals: [advise(cure)] };
}

export const webhookDown: CauseDefinition = {
  code: 'webhook-down',
  meaning: 'An admission webhook that must be asked about each pod does not answer. Its server is diagnosed too.',
  cure: "Bring the webhook's server back, or delete a configuration that an uninstalled add-on left behind.",
  stages: ['not-created'],
  async find(context) {
    const refusal = await creationFailureOf(context);
    const [, name, rest = ''] = /failed calling webhook "([^"]+)": (.*)/s.exec(refusal?.message ?? '') ?? [];
    if (!refusal || !name) return undefined;
    const webhook = await findWebhook(context, name, rest);
    const error = rest.replace(/^failed to call webhook: (Post "[^"]*": )?/, '');
    const { state, links, ...cure } = (await backendFault(context, webhook)) ?? connectionFault(error);
    const home = webhook.configuration ? say` of ${kinded(webhook.configuration)}` : NOTHING;
    return refused(refusal, true, {
      summary: say`No pod can be created because admission webhook ${name} cannot be called: ${state}.`,
      links: [
        say`Webhook ${name}${home} has ${'failurePolicy: Fail'}, so pods are refused while it does not answer.`,
        ...links,
      ],
      root: webhook.configuration,
      ...cure,
    });
  },
};
