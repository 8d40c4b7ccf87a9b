// Runs commands through a real agent and the real sandbox, in a temporary HOME.
import { expect } from 'vitest';
import { probeSandbox } from '../../extension/workspace/sandbox/probe';
import { startAgent } from '../support/agent';

export async function startSandboxedAgent({ settings = {}, files = {}, interactive = true } = {}) {
  const session = await startAgent({ interactive, files, settings: { approvals: 'auto', ...settings } });
  const { agent, fake, host } = session;
  host.workspace.probeSandbox = probeSandbox;
  expect(await agent.workspace.sandbox.getUnavailableReason()).toBeUndefined();
  const requests = [];
  const user = { response: { allow: false } };
  agent.subscribe(() => {
    for (const request of agent.approvals.pending.filter((pending) => !requests.includes(pending))) {
      requests.push(request);
      void agent.approvals.answer(request.id, user.response);
    }
  });
  async function callTool(name, input) {
    fake.queue({ calls: [{ name, input }] }, { text: 'Done.' });
    await agent.send({ text: 'Run it.' });
    return agent.log.getEventsByType('tool_result').at(-1);
  }
  const runCommand = async (command, options = {}) => (await callTool('shell', { command, ...options })).text;
  return { ...session, requests, user, callTool, runCommand };
}
