import type { App } from '@slack/bolt';
import type { Services } from '../../src/bot/core/services.js';

/** Registers the listener for one command or button. A listener acknowledges first, then hands the work to a job. */
export type Handler = (app: App, services: Services) => void;
