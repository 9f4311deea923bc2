import { secretsOf } from '../../src/config/credentials.js';
import { ConfigError } from '../../src/config/error.js';
import { loadSettings } from '../../src/config/load.js';
import { examine } from '../../src/doctor/examine.js';
import { type Finding, fail, type Section } from '../../src/doctor/finding.js';
import { formatSection, formatVerdict } from '../../src/doctor/report.js';
import { redactor } from '../../src/telemetry/log.js';
import { Style, terminalOf } from '../../src/terminal/style.js';

function begin(): { sections: (Section | Promise<Section>)[]; redact: (text: string) => string } {
  try {
    const settings = loadSettings();
    return { sections: examine(settings), redact: redactor(secretsOf(settings.env)) };
  } catch (error) {
    if (!(error instanceof ConfigError)) throw error;
    const findings = [fail(error.message, 'Mend this and run doctor again: the other checks need the settings.')];
    return { sections: [{ title: 'Config', findings }], redact: redactor([]) };
  }
}

/** `why-pending doctor`. Returns the exit code: 1 if any check fails. */
export async function doctor(): Promise<number> {
  const { sections, redact } = begin();
  const style = new Style(terminalOf(process.stdout, process.env));
  const findings: Finding[] = [];
  for await (const section of sections) {
    findings.push(...section.findings);
    process.stdout.write(redact(formatSection(section, style)));
  }
  process.stdout.write(formatVerdict(findings));
  return findings.some(({ status }) => status === 'fail') ? 1 : 0;
}
