import { createSocket } from 'node:dgram';
import { connect, createServer, type Server, type Socket } from 'node:net';
import { pipeline } from 'node:stream';
import type { KubeObject } from '../admin-client.js';
import type { ControlPlane } from '../control-plane.js';
import { LOOPBACK } from '../ports.js';

export const DNS_ADDRESS = '10.0.0.10';

const A_RECORD = 1;
const NO_SUCH_NAME = 3;

/** Stands in for kube-proxy and the cluster's DNS, which would need the machine's firewall and an image from outside. */
export function startServices({ admin, port: apiPort }: ControlPlane) {
  const addresses = new Map<string, string>();
  const proxies = new Map<string, Server>();

  async function backendOf({ metadata, spec }: KubeObject, targetPort: string | number) {
    if (!spec.selector) return { host: LOOPBACK, port: apiPort };
    const selector = Object.entries(spec.selector).map((pair) => pair.join('='));
    const pods = await admin.pods(metadata.namespace, selector.join());
    const pod = pods.find(({ status }) => status.conditions?.some((c) => c.type === 'Ready' && c.status === 'True'));
    if (!pod) throw new Error(`Service ${metadata.name} has no ready pod.`);
    const named = pod.spec.containers.flatMap(({ ports = [] }) => ports).find(({ name }) => name === targetPort);
    return { host: pod.status.podIP, port: named?.containerPort ?? targetPort };
  }

  const stopWatch = admin.watch('v1', 'Service', (service) => {
    const { clusterIP, ports = [] } = service.spec;
    if (!clusterIP || clusterIP === 'None') return;
    addresses.set(`${service.metadata.name}.${service.metadata.namespace}.svc.cluster.local`, clusterIP);
    for (const { port, targetPort } of ports.filter(({ port }) => !proxies.has(`${clusterIP}:${port}`))) {
      const forward = (client: Socket) =>
        backendOf(service, targetPort).then(
          (backend) => pipeline(client, connect(backend), client, () => undefined),
          () => client.destroy(),
        );
      const proxy = createServer((client) => void forward(client.on('error', () => undefined)));
      proxies.set(`${clusterIP}:${port}`, proxy.listen(port, clusterIP));
    }
  });

  const dns = createSocket('udp4', (query, { address, port }) => dns.send(answerTo(query, addresses), port, address));
  dns.bind(53, DNS_ADDRESS);
  return {
    stop() {
      stopWatch();
      dns.close();
      for (const proxy of proxies.values()) proxy.close();
    },
  };
}

/** RFC 1035: a header of 12 bytes, then the name as labels that each start with their length, then type and class. */
function answerTo(query: Buffer, addresses: Map<string, string>): Buffer {
  const labels: string[] = [];
  let at = 12;
  for (; query[at]; at += query[at] + 1) labels.push(query.toString('latin1', at + 1, at + 1 + query[at]));
  const address = addresses.get(labels.join('.').toLowerCase());
  const record =
    address && query.readUInt16BE(at + 1) === A_RECORD
      ? [0xc0, 12, 0, A_RECORD, 0, 1, 0, 0, 0, 5, 0, 4, ...address.split('.').map(Number)]
      : [];
  const header = [
    query[0],
    query[1],
    0x85,
    0x80 | (address ? 0 : NO_SUCH_NAME),
    0,
    1,
    0,
    record.length && 1,
    0,
    0,
    0,
    0,
  ];
  return Buffer.from([...header, ...query.subarray(12, at + 5), ...record]);
}
