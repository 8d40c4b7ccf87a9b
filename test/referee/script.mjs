// The scripted model: it repeats a recorded session's steps, and pays to get back what the agent took away.
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

const WORDS =
  'const let value index result options buffer return await parse config error token state handler item path node'.split(
    ' ',
  );
const LARGEST_READ_CHARS = 40_000;
const WORKING_SET_FILES = 3;
const PIECE_CHARS = 7000;
const SUMMARY_CHARS = 9000;

export function filler(chars, seed) {
  let text = '';
  for (let state = seed + 1; text.length < chars;) {
    state = (Math.imul(state, 1103515245) + 12345) >>> 0;
    text += `${WORDS[(state >>> 16) % WORDS.length]} `;
  }
  return `${text.slice(0, Math.max(chars - 1, 0))}.`;
}

export class Script {
  extraSteps = 0;
  #steps = [];
  #serial = 0;
  #lastRead = new Map();
  #justAsked = [];
  #lastOutput;
  #largeOutputs = 0;
  #checkedStep;

  constructor(workspace, tools) {
    this.workspace = workspace;
    this.tools = tools;
  }

  get finished() {
    return this.#steps.length === 0;
  }
  get nextDelaySeconds() {
    return this.#steps[0]?.seconds ?? 0;
  }

  /** Queues a turn's steps and returns its prompt. */
  begin(turn, number) {
    this.#steps = [...turn.steps];
    return `Task @@prompt${number}@@ ${filler(turn.promptChars, number)} @@end${number}@@`;
  }

  summary(maxTokens) {
    return {
      text: `<summary>@@summary@@ ${filler(Math.min(SUMMARY_CHARS, maxTokens * 3 - 60), ++this.#serial)}</summary>`,
      calls: [],
    };
  }

  /** The next reply, given all the text that the request shows to the model. */
  reply(visible) {
    const seen = (file) => file.needles.every((needle) => visible.includes(needle));
    let recovery = this.#readBack(seen);
    if (!recovery.length) recovery = this.#readAgain(seen, visible);
    if (recovery.length) return (this.extraSteps++, { calls: recovery });
    const step = this.#steps.shift();
    return {
      thinking: step.thinkingChars ? filler(step.thinkingChars, ++this.#serial) : undefined,
      text: step.textChars || !step.calls.length ? filler(Math.max(step.textChars, 5), ++this.#serial) : undefined,
      calls: step.calls.map((call) => this.#perform(call)),
    };
  }

  /** For a trace: the given shell calls, or first an extra step that recovers command output. */
  replyWithCalls(visible, calls) {
    if (this.finished) this.#steps.push({ calls });
    return { calls: this.reply(visible).calls, isExtraStep: !this.finished };
  }

  // A file that came back cut is fetched whole; every second cut command output gets one look at its middle.
  #readBack(seen) {
    const lines = (file, first, last) => this.tools.shell(`sed -n '${first},${last}p' ${file.name}`);
    return this.#justAsked
      .splice(0)
      .filter((file) => !seen(file))
      .flatMap((file) => {
        const perPiece = Math.max(1, Math.floor(PIECE_CHARS / file.width));
        if (!file.isSource)
          return this.#largeOutputs++ % 2 ? [] : [lines(file, file.middle, file.middle + (perPiece >> 1))];
        return Array.from({ length: Math.ceil(file.lines / perPiece) }, (_, at) =>
          lines(file, at * perPiece + 1, (at + 1) * perPiece),
        );
      });
  }

  // Once out of sight, the latest files are read again (once each), and so are the latest output and any file about to be edited.
  #readAgain(seen, visible) {
    const step = this.#steps[0];
    if (step === this.#checkedStep) return [];
    const latest = [...this.#lastRead.values()].slice(-WORKING_SET_FILES).filter((file) => !file.readAgain);
    const edited = step.calls
      .filter((call) => call.kind === 'edit')
      .flatMap((call) => this.#lastRead.get(call.target) ?? []);
    const missing = [...new Set([...latest, ...edited])].filter((file) => !seen(file));
    this.#checkedStep = step;
    const calls = missing.map((file) => {
      // A fresh copy, so that no agent can answer "unchanged since you read it".
      const copy = Object.assign(file, this.#file('src', file.call), { readAgain: true });
      this.#justAsked.push(copy);
      return this.tools.read(join(this.workspace, copy.name), copy.lines);
    });
    const output = this.#lastOutput;
    if (output && !output.needles.some((needle) => visible.includes(needle))) {
      this.#lastOutput = undefined;
      calls.push(this.tools.shell(`tail -c ${PIECE_CHARS} ${output.name}`));
    }
    return calls;
  }

  #perform(call) {
    if (call.kind === 'edit' || call.kind === 'write') {
      const body = filler(Math.max(call.argChars - 60, 10), ++this.#serial).replace(/(.{60}) /g, '$1\n');
      return this.tools.write(join(this.workspace, `new/${this.#serial}.txt`), body);
    }
    const file = this.#file(call.kind === 'read' ? 'src' : 'out', call);
    this.#justAsked.push(file);
    if (!file.isSource) {
      this.#lastOutput = file;
      return this.tools.shell(`cat ${file.name} # ${filler(Math.max(call.argChars - 30, 1), this.#serial)}`);
    }
    this.#lastRead.delete(call.target);
    this.#lastRead.set(call.target, file);
    return this.tools.read(join(this.workspace, file.name), file.lines);
  }

  #file(folder, call) {
    const serial = ++this.#serial;
    const isSource = folder === 'src';
    const chars = Math.max(isSource ? Math.min(call.resultChars, LARGEST_READ_CHARS) : call.resultChars, 20);
    const lines = Math.min(Math.max(call.resultLines, Math.ceil(chars / 200)), Math.ceil(chars / 30), 900);
    const width = Math.ceil(chars / lines);
    const file = {
      call,
      isSource,
      lines,
      width,
      middle: (lines >> 1) + 1,
      name: `${folder}/${serial}.txt`,
      needles: [],
    };
    const rows = Array.from({ length: lines }, (_, at) => filler(width - 1, serial * 1000 + at));
    for (const line of new Set([1, file.middle, lines])) {
      const needle = `@@${serial}.${line}@@`;
      file.needles.push(needle);
      rows[line - 1] = needle + rows[line - 1].slice(needle.length);
    }
    const path = join(this.workspace, file.name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, `${rows.join('\n')}\n`);
    return file;
  }
}
