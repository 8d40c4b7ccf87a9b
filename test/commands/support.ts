import { formatReport } from '../../extension/cli/report-text';
import { completeCommand, runCommand } from '../../extension/commands';
import { startAgent } from '../support/agent';

/** A real agent, with commands run as the panel runs them. */
export async function startChat(options = {}) {
  const started = await startAgent(options);
  const { agent, fake } = started;
  const run = (line) => runCommand(line, agent);
  return {
    ...started,
    run,
    /** Returns the command's output as text. */
    async getOutput(line) {
      const result = await run(line);
      return result.type === 'report' ? formatReport(result.report) : result.text;
    },
    complete: async (line) => (await completeCommand(line, agent)).map((choice) => choice.line),
    /** Runs a turn, and returns its message's id. */
    async runTurn(text, ...replies) {
      fake.queue(...replies);
      await agent.send({ text });
      return agent.log.events.findLast(({ type }) => type === 'user').id;
    },
    getLastRequestText: () => fake.requests.at(-1).text,
  };
}

export const createWriteReply = (path, content) => ({ calls: [{ name: 'write_file', input: { path, content } }] });

/** Enough prose that a summary has something to replace, when `keepRecentTokens` is 1000. */
export async function buildHistory({ runTurn }) {
  for (let count = 0; count < 12; count++) await runTurn(`question ${count}`, { text: `answer-${count} `.repeat(400) });
}
