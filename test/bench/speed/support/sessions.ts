// Sessions made by the real loop and tools, in this process.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { createAgent, createServices } from '../../../../extension/agent/agent';
import type { Agent } from '../../../../extension/agent/types';
import type { OneShotOptions } from '../../../../extension/cli/arguments';
import { createHost } from '../../../../extension/cli/host';
import { createSession } from '../../../../extension/session/store';
import { PROJECT, generateText, sampleResultChars } from './input';
import { type Call, model, MODEL } from './model';

const STEPS_PER_TURN = 10;
let fileCount = 0;

export function startSession() {
  const agent = createAgent(createServices(createHost({ model: MODEL } as OneShotOptions)), createSession([PROJECT]));
  agent.approvals.mode = 'allowAll';
  return agent;
}

/** A call that reads a new file of this size, whole. */
export function createReadCall(chars: number): Call {
  const path = `read-${fileCount++}.txt`;
  writeFileSync(path, generateText(chars));
  return { name: 'read_file', input: { path } };
}

/** Four reads per write. No commands: spawning a shell would dominate the measurement. */
export function* generateTypicalSteps(steps: number) {
  for (let step = 1; step <= steps; step++) {
    yield step % 5
      ? [createReadCall(sampleResultChars())]
      : [
          {
            name: 'write_file',
            input: { path: `written-${fileCount++}.txt`, content: generateText(sampleResultChars() / 4) },
          },
        ];
  }
}

/** Returns each request's latency: the first from the prompt, the others from the previous reply. */
export async function runTurn(agent: Agent, steps: Iterable<Call[]>, text = generateText(200)) {
  model.queueSteps(steps);
  const { ending, message } = await agent.send({ text });
  assert.equal(ending, 'end_turn', message);
  return model.latenciesMs;
}

/** Runs typical turns until `steps` is reached, and returns each turn's latencies. */
export async function runTurns(agent: Agent, steps: number) {
  const turns: number[][] = [];
  while (turns.length * STEPS_PER_TURN < steps)
    turns.push(await runTurn(agent, generateTypicalSteps(STEPS_PER_TURN - 1)));
  return turns;
}
