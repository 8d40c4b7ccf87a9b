// The smoke scenario for every installation method: read, edit, run a command, and read back the spilled output.
import type { FakeProvider } from '../fake-provider';

export const MAIN_JOB_FILES = {
  'greet.js': "module.exports = (name) => 'Helo, ' + name;\n",
  'report.js':
    "for (let n = 1; n <= 2000; n++) console.log(n === 1000 ? require('./greet')('needle') : 'line ' + n);\n",
};
export const MAIN_JOB_PROMPT = 'Fix the greeting, and check it.';
export const MAIN_JOB_REPLY = 'The greeting is fixed.';
/** Only a command that ran after the edit prints this, and only a read-back shows it. */
export const NEEDLE = 'Hello, needle';

export function queueMainJob(fake: FakeProvider) {
  const createStep = (name: string, input: object) => ({ calls: [{ name, input }] });
  fake.queue(
    { thinking: 'The file comes first.', text: 'I will read it.', ...createStep('read_file', { path: 'greet.js' }) },
    createStep('edit_file', { path: 'greet.js', old_text: 'Helo', new_text: 'Hello' }),
    createStep('shell', { command: 'node report.js' }),
    createStep('read_tool_result', { handle: 'r3', match: 'needle' }),
    { text: MAIN_JOB_REPLY },
  );
}
