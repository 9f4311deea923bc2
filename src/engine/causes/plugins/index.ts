import type { CauseDefinition } from '../cause.js';
import { csiPluginMissing } from './csi-plugin-missing.js';
import { devicePluginMissing } from './device-plugin-missing.js';
import { networkPluginMissing } from './network-plugin-missing.js';

export const pluginsCauses: CauseDefinition[] = [networkPluginMissing, csiPluginMissing, devicePluginMissing];
