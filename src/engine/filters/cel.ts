import { createRequire } from 'node:module';
import type * as Cel from '@marcbachmann/cel-js';
import type * as Re2 from 're2js';
import { memoizeRecent } from '../../model/intern.js';
import { parseQuantity } from '../../model/quantity.js';
import { getOrCompute, memoize } from '../../util/memo.js';
import { addQuantities, addSemvers, CelQuantity, CelSemver } from './cel-types.js';
import type { Device } from './devices.js';

/** What a selector says of a device. It can also fail, as it would in the scheduler, or be beyond this evaluator. */
export type Selected = boolean | 'unknown' | { readonly missingKey: string };

/** The API server's own limit. */
const MAX_LENGTH = 10 * 1024;
const MAX_PATTERN_LENGTH = 256;
/** For one selector over all of a cluster's devices. A step is about one character of the expression, run once. */
const MAX_STEPS = 50_000_000;
const LOOPS = ['all', 'exists', 'exists_one', 'map', 'filter'];

/** The filters are synchronous, and most clusters never need these libraries, so they are required on first use. */
const load = (name: string) => createRequire(import.meta.url)(name);

/** The budget of the selector that is running. */
let budget = { steps: 0 };

function spend(steps: number): void {
  budget.steps -= steps;
  if (budget.steps < 0) throw new Error('the selector is too costly');
}

function metered(value: { length?: number; size?: number }, stepsEach: bigint): unknown {
  spend((value.length ?? value.size ?? 1) * Number(stepsEach));
  return value;
}

const patternOf = memoizeRecent((pattern) => (load('re2js') as typeof Re2).RE2JS.compile(pattern));

/** CEL's patterns are RE2, which runs in linear time. The library's own `matches` would use JavaScript's. */
function matchesRe2(text: string, pattern: string): boolean {
  if (pattern.length > MAX_PATTERN_LENGTH) throw new Error('the pattern is too long');
  const compiled = patternOf(pattern);
  spend(text.length * compiled.programSize());
  return compiled.matcher(text).find();
}

let environment: Cel.Environment | undefined;

function newEnvironment(): Cel.Environment {
  const env = new (load('@marcbachmann/cel-js') as typeof Cel).Environment({ enableOptionalTypes: true })
    .registerVariable('device', 'map')
    .registerFunction('metered(dyn, int): dyn', metered)
    .registerFunction('string.matchesRe2(string): bool', matchesRe2);
  addQuantities(env);
  addSemvers(env);
  return env;
}

/**
 * The expression as the library is to run it. Loops and concatenations are metered, `matches` goes to RE2, and `has`
 * becomes `in`, because the library refuses `has` after an index.
 */
function rewritten(node: Cel.ASTNode): string {
  const each = (nodes: readonly Cel.ASTNode[]) => nodes.map(rewritten).join(', ');
  switch (node.op) {
    case 'value':
      return node.input.slice(node.start, node.end);
    case 'id':
      return node.args;
    case '.':
    case '.?':
      return `${rewritten(node.args[0])}${node.op}${node.args[1]}`;
    case '[]':
    case '[?]':
      return `${rewritten(node.args[0])}${node.op.slice(0, -1)}${rewritten(node.args[1])}]`;
    case 'list':
      return `[${each(node.args)}]`;
    case 'map':
      return `{${node.args.map((entry) => entry.map(rewritten).join(': ')).join(', ')}}`;
    case '!_':
    case '-_':
      return `(${node.op[0]}${rewritten(node.args)})`;
    case '?:':
      return `(${rewritten(node.args[0])} ? ${rewritten(node.args[1])} : ${rewritten(node.args[2])})`;
    case '+':
      return `metered(${node.args.map(rewritten).join(' + ')}, 100)`;
    case 'call': {
      const [name, [field]] = node.args;
      if (name === 'has' && field?.op === '.') return `("${field.args[1]}" in ${rewritten(field.args[0])})`;
      return `${name}(${each(node.args[1])})`;
    }
    case 'rcall': {
      const [name, target, parameters] = node.args;
      const [receiver, list] = [rewritten(target), each(parameters)];
      if (LOOPS.includes(name)) return `metered(${receiver}, ${list.length}).${name}(${list})`;
      const call = `${receiver}.${name === 'matches' ? 'matchesRe2' : name}(${list})`;
      return name === 'join' || name === 'split' ? `metered(${call}, 100)` : call;
    }
    default:
      return `(${node.args.map(rewritten).join(` ${node.op} `)})`;
  }
}

/** Values by domain and name. A name without a domain is in the driver's, and an absent domain reads as empty. */
function byDomain<T>(driver: string, values: Record<string, T> | undefined, convert: (value: T) => unknown) {
  const domains = new Map<string, Map<string, unknown>>();
  for (const [qualified, value] of Object.entries(values ?? {})) {
    const slash = qualified.indexOf('/');
    const domain = getOrCompute(domains, slash < 0 ? driver : qualified.slice(0, slash), () => new Map());
    domain.set(qualified.slice(slash + 1), convert(value));
  }
  const stored = domains.get.bind(domains);
  return Object.defineProperty(domains, 'get', { value: (domain: string) => stored(domain) ?? new Map() });
}

const variablesOf = memoize(({ driver, shared, attributes, capacity }: Device) => ({
  device: {
    driver,
    allowMultipleAllocations: shared,
    capacity: byDomain(driver, capacity, ({ value }) => new CelQuantity(parseQuantity(value))),
    attributes: byDomain(driver, attributes, ({ int, bool, string, version }) =>
      int !== undefined ? BigInt(int) : (bool ?? string ?? new CelSemver(version ?? '')),
    ),
  },
}));

function compile(expression: string): Cel.ParseResult | undefined {
  environment ??= newEnvironment();
  try {
    return expression.length > MAX_LENGTH ? undefined : environment.parse(rewritten(environment.parse(expression).ast));
  } catch {
    return undefined;
  }
}

/** Evaluates a device selector. Once it has used up its steps, it is `unknown` for every further device. */
export function celSelector(expression: string): (device: Device) => Selected {
  const program = compile(expression);
  const own = { steps: MAX_STEPS };
  return (device) => {
    if (!program || own.steps < 0) return 'unknown';
    budget = own;
    try {
      spend(expression.length);
      const result = program(variablesOf(device));
      return typeof result === 'boolean' && own.steps >= 0 ? result : 'unknown';
    } catch (error) {
      // Any other error may be the library's, such as a function that only Kubernetes has.
      const missingKey = /^No such key: (.*)/.exec(error instanceof Error ? error.message : '')?.[1];
      return missingKey !== undefined && own.steps >= 0 ? { missingKey } : 'unknown';
    }
  };
}
