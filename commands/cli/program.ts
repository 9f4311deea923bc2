import { createRequire } from 'node:module';
import { Command, CommanderError, Option } from 'commander';
import { harmless } from '../../src/terminal/style.js';
import { UsageError } from './output.js';

const EXAMPLES = `
TARGET is pod, namespace/pod, kind/name or namespace/kind/name. A workload
stands for its longest-stuck pod. Without one, every stuck pod is explained.

Examples:
  why-pending explain shop/api-7d9f-x2k4q
  why-pending explain deploy/api -n shop -o json
  why-pending explain -A -f saved-cluster.yaml`;

const CHECK_EXAMPLES = `
It changes nothing, and exits with 3 if a workload would be stuck or would
block the drain.

Examples:
  helm template shop ./chart | why-pending check -n shop -f -
  why-pending check --drain worker-3
  why-pending check --lose topology.kubernetes.io/zone=eu-west-1a`;

const outputOption = () =>
  new Option('-o, --output <format>', 'how to print it').choices(['text', 'json', 'yaml']).default('text');

function withConnectionOptions(command: Command): Command {
  return command
    .option('-n, --namespace <name>', "the namespace (default: the context's)")
    .option('--context <name>', 'the kubeconfig context')
    .option('--kubeconfig <file>', 'the kubeconfig (default: KUBECONFIG, else ~/.kube/config)');
}

function withClusterOptions(command: Command): Command {
  return withConnectionOptions(command.argument('[target...]', 'a pod or workload')).option(
    '-A, --all-namespaces',
    'every namespace',
  );
}

/** Each verb imports its code when it runs: `explain` should not wait for Slack's and Redis's libraries. */
function programNamed(name: string, explainsByDefault: boolean): Command {
  const { version } = createRequire(import.meta.url)('why-pending/package.json');
  const program = new Command(name)
    .description('Explains why a Kubernetes pod is stuck, and how to fix it.')
    .version(version)
    .showHelpAfterError(`Run \`${name} --help\` for usage.`)
    .exitOverride();
  withClusterOptions(program.command('explain', { isDefault: explainsByDefault }))
    .description('say why a pod or workload is stuck')
    .addOption(outputOption())
    .option('-f, --filename <path>', 'read a saved file or folder, or - for standard input (repeatable)', collect)
    .option('--logs', "quote the end of a crashing container's log")
    .addHelpText('after', EXAMPLES)
    .action(async (words, options) => (await import('./explain.js')).explain(words, options));
  withClusterOptions(program.command('edit'))
    .description('write a fix into a local clone of the repository that the workload is deployed from')
    .requiredOption('--checkout <dir>', 'the clone')
    .option('--fix <number>', "which of explain's fixes (default: the first)")
    .option('--dry-run', 'print the diff, and write nothing')
    .option('--value <text>', 'the value, for a fix that asks for one')
    .option('--path <path>', 'the chart, kustomization or manifest in the clone, where the cluster does not say')
    .option('--values <path>', "a values file of the release, from the clone's root (repeatable)", collect)
    .option('--chart <path>', 'a copy of a published chart: a folder or an archive (repeatable)', collect)
    .option('-f, --filename <path>', 'read a saved file or folder, or - for standard input (repeatable)', collect)
    .action(async (words, options) => (await import('./edit.js')).edit(words, options));
  withConnectionOptions(program.command('check'))
    .description('say whether a release would fit, or what a drain or a loss of nodes would do')
    .option('-f, --filename <path>', 'the release: a file or folder, or - for standard input (repeatable)', collect)
    .option('--drain <nodes>', "a node's name or a label selector (repeatable)", collect)
    .option('--lose <nodes>', 'the same, for nodes that go without warning (repeatable)', collect)
    .option('--against <path>', 'a saved cluster, in place of the live one (repeatable)', collect)
    .addOption(outputOption())
    .addHelpText('after', CHECK_EXAMPLES)
    .action(async (options) => (await import('./check.js')).check(options));
  withClusterOptions(program.command('snapshot'))
    .description('print what a diagnosis needs, without secrets, for `explain -f` and `check --against`')
    .action(async (words, options) => (await import('./snapshot.js')).snapshot(words, options));
  program
    .command('serve')
    .description('run the Slack bot')
    .action(async () => {
      (await import('./heap.js')).limitHeapGrowth();
      await (await import('./serve.js')).serve();
    });
  program
    .command('doctor')
    .description("check the bot's tokens, permissions and config")
    .option('--messages', 'have Slack validate a sample of each kind of message')
    .action(async (options) => {
      process.exitCode = await (await import('./doctor.js')).doctor(options);
    });
  return program;
}

function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

/** As in kubectl, `-o=json` is `-o json`. */
function splitShortFlags(args: readonly string[]): string[] {
  return args.flatMap((arg) => (/^-[nof]=/.test(arg) ? [arg.slice(0, 2), arg.slice(3)] : [arg]));
}

/** Exits with 0 for an answer, 1 when there is none, 2 for wrong usage, and 3 for a change that would get stuck. */
export async function run(args: readonly string[], name: string, { explainsByDefault = false } = {}): Promise<void> {
  process.stdout.on('error', (error: NodeJS.ErrnoException) => {
    // The reader has what it wanted, as with `| head`.
    if (error.code === 'EPIPE') process.exit();
    process.stderr.write(`error: The output could not be written (${error.code}).\n`);
    process.exit(1);
  });
  try {
    await programNamed(name, explainsByDefault).parseAsync(splitShortFlags(args), { from: 'user' });
  } catch (error) {
    if (error instanceof CommanderError) {
      process.exitCode = error.exitCode === 0 ? 0 : 2;
      return;
    }
    const { message, stack } = error instanceof Error ? error : new Error(String(error));
    process.stderr.write(`error: ${harmless((process.env.WHY_PENDING_DEBUG && stack) || message)}\n`);
    process.exitCode = error instanceof UsageError ? 2 : 1;
  }
}
