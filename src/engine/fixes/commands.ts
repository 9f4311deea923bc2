import { same } from '../../model/difference.js';
import type { RawObject } from '../../model/raw.js';
import { groupOf, type ObjectRef } from '../../model/reference.js';
import type { PatchOperation, Step } from '../pipeline/diagnosis.js';
import { masked } from './mask.js';

export function shellWord(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}

export function kubectl(verb: string[], { apiVersion, kind, namespace, name }: ObjectRef, ...flags: string[]): string {
  const group = groupOf(apiVersion);
  const type = group.includes('.') ? `${kind}.${group}` : kind;
  const words = [
    'kubectl',
    ...(namespace ? ['-n', namespace] : []),
    ...verb,
    `${type.toLowerCase()}/${name}`,
    ...flags,
  ];
  return words.map(shellWord).join(' ');
}

const holdsSecrets = ({ path, value }: PatchOperation) =>
  !same(
    value,
    masked(
      value,
      path
        .split('/')
        .slice(1)
        .map((key) => key.replaceAll('~1', '/')),
    ),
  );

function commandFor(step: Step): string | undefined {
  if (step.verb === 'delete') return kubectl(['delete'], step.target);
  if (step.verb === 'create') {
    const { annotations, ...metadata } = (step.body as RawObject).metadata;
    const manifest = shellWord(JSON.stringify({ ...step.body, metadata }));
    const omission = Object.keys(annotations ?? {}).length > 0 ? '  # without its annotations' : '';
    return `printf %s ${manifest} | kubectl create -f -${omission}`;
  }
  // The guards on old values stay, so that a command that is pasted later does nothing to an object that has moved on.
  const operations = step.body.filter(
    ({ op, path, value }) => op !== 'test' || (value !== null && path !== '/metadata/uid'),
  );
  if (operations.some(holdsSecrets)) return undefined;
  const subresource = step.target.subresource ? [`--subresource=${step.target.subresource}`] : [];
  return kubectl(['patch'], step.target, ...subresource, '--type=json', '-p', JSON.stringify(operations));
}

/** The steps as POSIX shell commands; none if one of them would show a value that may be secret. */
export function commandsFor(steps: readonly Step[]): string[] {
  const commands = steps.map(commandFor);
  return commands.every((command) => command !== undefined) ? commands : [];
}
