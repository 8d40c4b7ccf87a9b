#!/usr/bin/env node
// Replays recorded sessions through a coding agent's command line and prints what each would cost. See README.md.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { parseArgs } from 'node:util';
import { Provider } from './provider.mjs';
import { Script } from './script.mjs';
import { TraceScript } from './trace-script.mjs';

const here = (name) => fileURLToPath(new URL(name, import.meta.url));
const { values: options, positionals: workloads } = parseArgs({
  allowPositionals: true,
  options: {
    bin: { type: 'string' },
    agent: { type: 'string', default: here('agents/longwick.mjs') },
    model: { type: 'string', default: 'claude-sonnet-5-5' },
    'no-pauses': { type: 'boolean' },
    keep: { type: 'boolean' },
  },
});
if (!options.bin || !workloads.length) {
  console.error(
    'usage: replay.mjs --bin AGENT_EXECUTABLE [--agent PROFILE.mjs] [--model ID] [--no-pauses] [--keep] WORKLOAD.json...',
  );
  process.exit(2);
}
const agent = (await import(pathToFileURL(resolve(options.agent)))).default;

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const median = (numbers) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1];
const round = (number, digits) => Number(number?.toFixed(digits));

function report(name, turns, provider, script) {
  const { requests } = provider;
  const steps = requests.filter((request) => request.kind === 'step');
  const spent = (...rates) => round(sum(requests.flatMap((request) => rates.map((rate) => request.dollars[rate]))), 4);
  const waits = (start) => steps.filter((step) => Boolean(step.wait.start) === start).map((step) => step.wait.ms);
  const faults = {};
  for (const fault of requests.flatMap((request) => request.faults)) faults[fault] = (faults[fault] ?? 0) + 1;
  return {
    workload: name,
    model: options.model,
    dollars: spent('input', 'read', 'write5m', 'write1h', 'output'),
    split: { input: spent('input'), read: spent('read'), write: spent('write5m', 'write1h'), output: spent('output') },
    steps: steps.length,
    extraSteps: script.extraSteps,
    ...script.counts,
    summaries: requests.filter((request) => request.kind === 'summary').length,
    overflows: provider.overflows,
    context: {
      first: steps[0].context,
      mean: Math.round(sum(steps.map((step) => step.context)) / steps.length),
      peak: Math.max(...steps.map((step) => step.context)),
    },
    prompts: turns.length,
    promptsKept: turns.filter((_, number) =>
      ['prompt', 'end'].every((mark) => provider.lastVisible.includes(`@@${mark}${number}@@`)),
    ).length,
    startMs: round(median(waits(true)), 0),
    stepMs: round(median(waits(false)), 1),
    faults,
  };
}

async function replay(file) {
  const { turns, files } = JSON.parse(readFileSync(file, 'utf8'));
  const root = mkdtempSync(join(tmpdir(), 'replay-'));
  const [home, workspace, clockFile] = ['home', 'work', 'clock'].map((name) => join(root, name));
  for (const folder of [home, workspace]) mkdirSync(folder);
  const clock = {
    seconds: 0,
    advance(seconds) {
      this.seconds += options['no-pauses'] ? Math.min(seconds, 60) : seconds;
      writeFileSync(clockFile, String(this.seconds));
    },
  };
  const script = files ? new TraceScript(workspace, agent.tools, files) : new Script(workspace, agent.tools);
  const provider = new Provider({ script, clock, isSummary: agent.isSummary });
  await once(provider.server.listen(0, '127.0.0.1'), 'listening');
  const env = {
    PATH: process.env.PATH,
    HOME: home,
    TMPDIR: root,
    LANG: 'C.UTF-8',
    SHELL: '/bin/bash',
    REFEREE_CLOCK: clockFile,
    NODE_OPTIONS: `--require ${JSON.stringify(here('clock.cjs'))}`,
    ...agent.setUp({ home, url: `http://127.0.0.1:${provider.server.address().port}` }),
  };
  try {
    for (const [number, turn] of turns.entries()) {
      const prompt = script.begin(turn, number);
      clock.advance(turn.idleSeconds + script.nextDelaySeconds);
      provider.expectStart();
      const args = agent.args({ model: options.model, prompt, first: number === 0 });
      const child = spawn(resolve(options.bin), args, {
        cwd: workspace,
        env,
        stdio: ['ignore', 'pipe', 'pipe'],
        timeout: 300_000,
      });
      let said = '';
      for (const output of [child.stdout, child.stderr])
        output.on('data', (chunk) => (said = (said + chunk).slice(-600)));
      await once(child, 'close');
      if (!script.finished)
        throw new Error(`${basename(file)}: the agent stopped early in turn ${number + 1}: ${said}`);
    }
    return report(basename(file, '.json'), turns, provider, script);
  } finally {
    provider.server.close();
    if (options.keep) {
      writeFileSync(join(root, 'requests.json'), JSON.stringify(provider.requests));
      console.error(`kept ${root}`);
    } else {
      rmSync(root, { recursive: true, force: true });
    }
  }
}

for (const file of workloads) console.log(JSON.stringify(await replay(file)));
