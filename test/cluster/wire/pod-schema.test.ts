import { expect, test } from 'vitest';
import { POD_SCHEMA } from '../../../src/cluster/wire/pod-schema.js';
import { slimPod } from '../../../src/model/pod.js';

/** Values that lead `slimPod` down its branches. Any other text is "1", which is a quantity too. */
const VALUES = {
  nodeName: ['n1', undefined],
  restartPolicy: ['Always', undefined],
  type: ['Ready', 'PodScheduled', 'PodResizePending'],
  status: ['True', 'False'],
  reason: ['Infeasible', undefined],
  persistentVolumeClaim: [{}, undefined],
  // Any of these leaves a record without its rules.
  schedulerName: [undefined],
  resourceClaims: [undefined],
  matchFields: [undefined],
  ephemeral: [{}, undefined],
};

/** A pod with every field of the schema, which notes each other field that is asked of it. */
function watchedPod(schema, choose, strays, path = 'pod') {
  const fields = {};
  const fill = (from) => {
    for (const { name, form, schema: inner } of Object.values(from)) {
      const choice = VALUES[name] && !(name === 'status' && inner) ? choose(name) : '1';
      const nested = () => watchedPod(inner, choose, strays, `${path}.${name}`);
      const values = {
        scalar: () => choice,
        list: () => [choice],
        map: () => ({ cpu: '1' }),
        nested,
        nestedList: () => [nested()],
      };
      if (form === 'inline') fill(inner);
      else fields[name] = choice && values[form]();
    }
  };
  fill(schema);
  return new Proxy(fields, {
    get(target, key) {
      if (typeof key === 'string' && key !== 'toJSON' && !(key in target)) strays.add(`${path}.${key}`);
      return target[key];
    },
  });
}

function fieldsReadBeyond(schema) {
  const strays = new Set();
  const combinations = Object.entries(VALUES).reduce(
    (partial, [name, values]) => partial.flatMap((chosen) => values.map((value) => ({ ...chosen, [name]: value }))),
    [{}],
  );
  for (const chosen of combinations) slimPod(watchedPod(schema, (name) => chosen[name], strays));
  return [...strays];
}

test("the schema has every field that a pod's record reads", () => {
  expect(fieldsReadBeyond(POD_SCHEMA)).toEqual([]);
});

test('a field that the schema lacks is noticed', () => {
  const { 25: _priority, ...spec } = POD_SCHEMA[2].schema;
  expect(fieldsReadBeyond({ ...POD_SCHEMA, 2: { ...POD_SCHEMA[2], schema: spec } })).toEqual(['pod.spec.priority']);
});
