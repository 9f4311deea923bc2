// Puts a random REDIS_PASSWORD in the chart's Secret, unless it has one.
import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';

const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port, SECRET_PATH, TOKEN_FILE } = process.env;
const url = `https://${host.includes(':') ? `[${host}]` : host}:${port}${SECRET_PATH}`;
const headers = {
  authorization: `Bearer ${readFileSync(TOKEN_FILE, 'utf8').trim()}`,
  'content-type': 'application/merge-patch+json',
};

async function call(method, body) {
  const response = await fetch(url, { method, headers, body: JSON.stringify(body) });
  if (!response.ok) throw new Error(`${method} ${SECRET_PATH}: HTTP ${response.status}`);
  return response.json();
}

const { data, metadata } = await call('GET');
if (!data?.REDIS_PASSWORD) {
  await call('PATCH', {
    metadata: { resourceVersion: metadata.resourceVersion },
    data: { REDIS_PASSWORD: btoa(randomBytes(24).toString('hex')) },
  });
}
