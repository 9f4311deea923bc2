import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { inParallel as forEachInParallel } from '../../src/util/parallel.js';

/** The sum of a Prometheus metric's series that mention all the labels. */
export function metric(text, name, ...labels) {
  const series = text
    .split('\n')
    .filter((line) => line.split(/[{ ]/)[0] === name && labels.every((label) => line.includes(label)));
  return series.reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0);
}

const statusMiB = (field) => (pid) =>
  Number(new RegExp(`${field}:\\s+(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) / 1024;
export const peakMiB = statusMiB('VmHWM');
export const residentMiB = statusMiB('VmRSS');

/** Runs a file of this folder as a process of its own, bundled as the program is, and returns the JSON that it prints. */
export async function runAlone(file, ...args) {
  const [entry, outfile] = [file, `../../node_modules/.cache/bench/${file}.mjs`].map((path) =>
    fileURLToPath(new URL(path, import.meta.url)),
  );
  const { buildSync } = await import('esbuild');
  buildSync({ entryPoints: [entry], outfile, bundle: true, format: 'esm', platform: 'node', packages: 'external' });
  return JSON.parse((await promisify(execFile)(process.execPath, [outfile, ...args])).stdout);
}

export const range = (length, make) => Array.from({ length }, (_, index) => make(index));

export const inParallel = (count, task) => forEachInParallel([...Array(count).keys()], 8, task);
