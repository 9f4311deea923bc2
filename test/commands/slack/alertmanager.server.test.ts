import { expect, onTestFinished, test } from 'vitest';
import { namespaces, SHOP, startRig } from '../../bot/answers/rig.js';
import { startAlertmanager } from '../../support/alertmanager.js';
import { findAlertmanager, inCi } from '../../support/binaries.js';
import { deployment, withPods } from '../../support/objects.js';
import { CHANNELS, textOf } from '../../support/slack/stand-in.js';
import { waitFor } from '../../support/wait.js';

const SCRAPED = {
  job: 'kube-state-metrics',
  container: 'kube-state-metrics',
  prometheus: 'monitoring/k8s',
  severity: 'warning',
};
const notReady = (namespace, pod) => ({
  labels: { alertname: 'KubePodNotReady', namespace, pod, ...SCRAPED },
  annotations: { description: `Pod ${namespace}/${pod} is not ready, and has not been for 15 minutes.` },
});

/** Alertmanager's own template, which shows only the labels' values, and two that teams write. */
const TEMPLATES = {
  [CHANNELS.alerts]: {},
  [CHANNELS.team]: { text: '{{ range .Alerts }}{{ .Annotations.description }}\n{{ end }}' },
  [CHANNELS.private]: {
    text: '{{ range .Alerts }}{{ range .Labels.SortedPairs }} • *{{ .Name }}:* `{{ .Value }}`\n{{ end }}{{ end }}',
  },
};

async function fire(...alerts) {
  const monitoring = [namespaces('monitoring'), withPods(deployment('monitoring/kube-state-metrics'), ['n1'])];
  const rig = await startRig({ clusters: { default: [SHOP, monitoring] } });
  const configs = Object.entries(TEMPLATES).map(([channel, template]) => ({
    api_url: rig.slack.webhookUrl(channel),
    ...template,
  }));
  const alertmanager = await startAlertmanager(configs);
  onTestFinished(alertmanager.stop);
  await alertmanager.fire(...alerts);
  const posted = await Promise.all(
    Object.keys(TEMPLATES).map((channel) => waitFor('the alert', () => rig.slack.messages(channel)[0])),
  );
  return { ...rig, posted };
}

const withAlertmanager = test.skipIf(!inCi && !findAlertmanager());

withAlertmanager('the shortcut and a bare mention answer in the thread of KubePodNotReady', async () => {
  const { slack, after, posted } = await fire(notReady('shop', 'checkout-r1-0'));
  for (const alert of posted) {
    for (const act of [() => slack.developer.shortcut(alert), () => slack.developer.mention('', alert)]) {
      const answers = await after(act);
      expect(answers.map(({ thread_ts, visibleTo }) => [thread_ts, visibleTo])).toEqual([[alert.ts, undefined]]);
      expect(textOf(answers[0])).toMatch(/`shop\/checkout`: 3 pods Pending[\s\S]*pool=highmem/);
    }
  }
});

withAlertmanager('a group of alerts gets a list, also where a pod has been replaced since', async () => {
  const { slack, after, posted } = await fire(
    notReady('shop', 'checkout-7d9f8b-x2k4q'),
    notReady('billing', 'checkout-ledger-7d9f8b-zz2k4'),
  );
  for (const alert of posted.slice(1)) {
    const [list] = await after(() => slack.developer.shortcut(alert));
    expect(list.thread_ts).toBe(alert.ts);
    expect(textOf(list)).toMatch(/4 pods of 2 workloads[\s\S]*`shop\/checkout`[\s\S]*`billing\/checkout-ledger`/);
  }
});
