import { quote, say } from '../../../model/text.js';
import { creationFailureOf } from '../../facts/creation-failure.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';
import { refused } from './refusal.js';

export const admissionDenied: CauseDefinition = {
  code: 'admission-denied',
  meaning: 'An admission webhook or a ValidatingAdmissionPolicy refuses the pod.',
  cure: 'Change the template as its message asks, or have the policy make an exception.',
  stages: ['not-created'],
  async find(context) {
    const refusal = await creationFailureOf(context);
    if (!refusal) return undefined;
    const webhook = /admission webhook "([^"]+)" denied the request:?\s*(.*)/s.exec(refusal.message);
    const policy = /ValidatingAdmissionPolicy '([^']+)'.*? denied request: (.*)/s.exec(refusal.message);
    const [, name, words = ''] = webhook ?? policy ?? [];
    if (!name) return undefined;
    const judge = webhook ? say`Admission webhook ${name}` : say`ValidatingAdmissionPolicy ${name}`;
    // Kyverno opens with the pod's name, which would crowd out the policy's.
    const reason = quote(
      words.replace(/^(resource|policy) \S+ (was blocked due to the following policies|for resource \w+:)\s*/, ''),
    );
    return refused(refusal, true, {
      summary: say`${judge} denies the pod: ${reason}.`,
      links: [say`${judge} checks each new pod, and denies this one.`, say`Its reason is ${reason}.`],
      proposals: [advise(say`Change the template as ${name} asks, or have its owner make an exception`)],
    });
  },
};
