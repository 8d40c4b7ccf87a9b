import fc from 'fast-check';
import { expect, test } from 'vitest';
import { buildRow } from '../../extension/editor/chat/rows';
import { STEPS_PER_ROW, Transcript } from '../../extension/editor/chat/transcript';
import type { Row } from '../../extension/protocol/rows';
import type { ReplyBlock } from '../../extension/session/content';
import { SessionLog } from '../../extension/session/log';

const SIZES = { tokensBefore: 120_000, tokensAfter: 45_000 };
const createCall = (id: string, name = 'grep', input = '{"pattern":"x"}'): ReplyBlock => ({
  type: 'call',
  id,
  name,
  input,
});
const buildRows = (transcript: Transcript) =>
  transcript.entries.map((entry) => buildRow(entry, transcript, { folders: ['/project'], busy: true }));

function createTranscript() {
  const log = new SessionLog('test', []);
  const changed = new Set<number>();
  const transcript = new Transcript(log, (index) => changed.add(index));
  const appendReply = (...blocks: ReplyBlock[]) => log.append({ type: 'reply', model: 'a/b', blocks, stop: 'end' });
  const fold = () =>
    log.append({
      type: 'fold',
      trigger: 'price',
      through: 0,
      record: '',
      steps: 12,
      rewriteCost: 0.08,
      savedPerStep: 0.0225,
      ...SIZES,
    });
  log.append({ type: 'user', text: 'Begin' });
  return { log, transcript, changed, appendReply, fold };
}

test('after any event sequence, applying only the changed rows equals a full rebuild', () => {
  const operations = 'user steer text think discard reply calls result fold undo pin model end branch'.split(' ');
  fc.assert(
    fc.property(
      fc.array(fc.tuple(fc.constantFrom(...operations), fc.nat()), { maxLength: 40, size: 'max' }),
      (history) => {
        const { log, transcript, changed, appendReply, fold } = createTranscript();
        let shown: Row[] = buildRows(transcript);
        for (const [operation, n] of history) {
          const { generation } = transcript;
          const target = log.branch[n % log.branch.length]!.id;
          const callId = `c${n % 3}`;
          if (operation === 'user' || operation === 'steer')
            log.append({ type: 'user', text: `u${n}`, steering: operation === 'steer' });
          if (operation === 'text') transcript.applyLiveEvent({ type: 'delta', channel: 'text', text: 'word ' });
          if (operation === 'think') transcript.applyLiveEvent({ type: 'delta', channel: 'thinking', text: 'hm ' });
          if (operation === 'discard') transcript.applyLiveEvent({ type: 'discard' });
          if (operation === 'reply') appendReply({ type: 'thinking', text: 'so' }, { type: 'text', text: `r${n}` });
          if (operation === 'calls') appendReply(createCall(callId));
          if (operation === 'result')
            log.append({ type: 'tool_result', callId, name: 'grep', handle: 'r1', text: 'ok' });
          if (operation === 'fold') fold();
          if (operation === 'undo') log.append({ type: 'undo', target });
          if (operation === 'pin') log.append({ type: 'pin', text: 'note', source: n % 2 ? target : undefined });
          if (operation === 'model') log.append({ type: 'model', model: 'a/c' });
          if (operation === 'end') log.append({ type: 'turn_end', ending: n % 2 ? 'error' : 'end_turn' });
          if (operation === 'branch') log.append({ type: 'branch' }, target);

          const rows = buildRows(transcript);
          shown = rows.map((row, i) => (changed.has(i) || generation !== transcript.generation ? row : shown[i]!));
          changed.clear();
          expect(shown).toEqual(rows);
        }
        transcript.applyLiveEvent({ type: 'discard' });
        expect(buildRows(transcript)).toEqual(buildRows(new Transcript(log, () => {})));
      },
    ),
    { seed: 6, numRuns: 300 },
  );
});

test('a run of calls and thoughts shares a row, up to a limit, and prose ends it', () => {
  const { transcript, appendReply } = createTranscript();
  for (let step = 0; step < STEPS_PER_ROW; step++)
    appendReply({ type: 'thinking', text: 'Next' }, createCall(`c${step}`));
  appendReply({ type: 'text', text: 'Found ' }, { type: 'text', text: 'it.' }, createCall('last'));
  const shape = buildRows(transcript).map((row) =>
    row.kind === 'work' ? row.steps.length : 'text' in row && row.text,
  );
  expect(shape).toEqual(['Begin', STEPS_PER_ROW, STEPS_PER_ROW, 'Found it.', 1]);
});

test.each(['{"path":', 'null', '[1]', '{"path":7,"start_line":"x"}'])(
  'a call with the arguments %s has a card',
  (input) => {
    const { transcript, appendReply } = createTranscript();
    appendReply(createCall('a', 'read_file', input), createCall('b', 'constructor', input));
    expect(buildRows(transcript)[1]).toMatchObject({ steps: [{ verb: 'Read', subject: '' }, { verb: 'constructor' }] });
  },
);

test('a fold says why it ran, what it saves and what it cost; undoing one undoes those after it', () => {
  const { log, transcript, fold } = createTranscript();
  const [first, second] = [fold(), fold(), fold()];
  log.append({ type: 'undo', target: second.id });
  const lines = buildRows(transcript).slice(1) as Row<'line'>[];
  expect(lines.map(({ undo }) => undo)).toEqual([first.id, undefined, undefined]);
  expect(lines[0]?.text).toBe(
    'Folded 12 steps because that is now cheaper: 120k → 45k tokens. Saves ~$0.0225 a step; cost ~$0.0800 once.',
  );
});

test('a summary keeps earlier rows, shows its edits, and reports evicted messages', () => {
  const { log, transcript } = createTranscript();
  const parts = { before: '', text: 'First', after: '', displacedMessages: 2 };
  const { id } = log.append({ type: 'summary', trigger: 'manual', through: 1, ...parts, ...SIZES });
  log.append({ type: 'summary_edit', target: id, text: 'Second' });
  expect(buildRows(transcript)).toMatchObject([
    { text: 'Begin' },
    {
      text: 'Second',
      heading: expect.stringContaining('120k → 45k'),
      note: expect.stringContaining('2 messages'),
    },
  ]);
});
