#!/usr/bin/env node
import { loadProgram } from './launch.js';

await loadProgram().run(process.argv.slice(2), 'why-pending');
