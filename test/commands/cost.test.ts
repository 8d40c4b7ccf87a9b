import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { getStatePath } from '../../extension/base/directories';
import { readUsageHistory } from '../../extension/usage/history';
import { startChat as startPanel, waitUntil } from '../chat/panel';
import { generateFiles, runReadingTurn } from '../support/scripted-replies';
import { startChat } from './support';

it('/config set accepts a dollar amount, a percentage and a dotted provider key', async () => {
  const { run, host } = await startChat();
  await run('/config set maxTurnCost $5');
  await run('/config set quotaReservePercent 10%');
  await run('/config set providers.vllm.baseUrl http://localhost:8000/v1');
  const providers = { vllm: { baseUrl: 'http://localhost:8000/v1' }, gateway: {} };
  expect(host.settings.get()).toMatchObject({ maxTurnCost: 5, quotaReservePercent: 10, providers });
  await expect(run('/config set providers.vllm.baseUrl nonsense')).rejects.toThrow('Nothing was saved');
  await run('/config unset providers.vllm');
  expect(Object.keys(host.settings.get().providers)).toEqual(['gateway']);
});

it("retains a deleted session's spend without its text", async () => {
  const { agent, run, runTurn } = await startChat();
  await runTurn('confidential prompt', { text: 'Done.' });
  const { cost } = agent.ledger.total;
  await run('/delete confirm');
  const sessions = [...readUsageHistory()].filter(({ id }) => id === agent.log.id);
  expect(sessions).toMatchObject([{ title: 'Deleted session', slots: [{ totals: { cost } }] }]);
  expect(readFileSync(getStatePath('deleted-usage', `${agent.log.id}.json`), 'utf8')).not.toContain('confidential');
});

it('/cost estimates the effect of a fold, and /tree shows the usage of each turn', async () => {
  const { agent, fake, run, getOutput } = await startChat({ files: generateFiles(2, 12_000) });
  await runReadingTurn(agent, fake, 'Read', [0, 1]);
  expect(await getOutput('/cost')).not.toContain('(estimate)');
  await run('/fold');
  await runReadingTurn(agent, fake, 'Next', []);
  expect(await getOutput('/cost')).toMatch(/Most expensive prompts[^]*Read[^]*Next[^]*\(estimate\)/);
  expect(await getOutput('/tree')).toMatch(/~\$[\d.]+ · 3 steps · \d+s/);
});

it('refreshes an open report', async () => {
  const { agent, fake, panel } = await startPanel();
  await panel.send('/cost');
  await runReadingTurn(agent, fake, 'Later prompt', []);
  await waitUntil(() => JSON.stringify(panel.getView().report).includes('Later prompt'));
  expect(panel.getView().report!.title).toBe('Cost');
});
