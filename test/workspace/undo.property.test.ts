// Random mixes of tool edits, commands, user edits, undo, redo and kills. Every line that the user wrote must be in
// the workspace, unless a recorded change that is still in effect removed it, in which case a snapshot must hold it.
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { getStatePath } from '../../extension/base/directories';
import { createSession, openSession } from '../../extension/session/store';
import { recoverPendingChange } from '../../extension/workspace/change-journal';
import { listChangedFiles, listSessionChanges, recordChange } from '../../extension/workspace/changes';
import { Checkpoints } from '../../extension/workspace/checkpoints/checkpoints';
import { reportSavedFile } from '../../extension/workspace/checkpoints/running-commands';
import { readSnapshotForDisplay } from '../../extension/workspace/snapshots';
import { readCurrentText } from '../../extension/workspace/text-file';
import { redoChanges, undoChanges } from '../../extension/workspace/undo';
import { createTempDirectory } from '../support/isolate';

const FILE_NAMES = ['a', 'b'];
const MODEL_ACTIONS = ['tool', 'command', 'commandDelete', 'saveInCommand', 'killCommand', 'killTool'];
const action = fc.record({
  kind: fc.constantFrom(...MODEL_ACTIONS, 'user', 'user', 'user', 'undo', 'undo', 'redo', 'restart'),
  name: fc.constantFrom(...FILE_NAMES),
  lineIndex: fc.nat(5),
});

async function runActions(actions) {
  const directory = createTempDirectory();
  const workspace = { folders: [directory], trusted: true, getRipgrepPath: async () => 'rg' };
  const createCheckpoints = () => new Checkpoints(workspace, { log, isEnabled: () => true, warn: expect.unreachable });
  let log = createSession([directory]);
  let checkpoints = createCheckpoints();
  let turnStartId = log.append({ type: 'branch' }).id;
  const userLines = [];
  const readText = (path) => (existsSync(path) ? readFileSync(path, 'utf8') : '');
  const insertLine = (path, index, line) => (readText(path).match(/.*\n/g) ?? []).toSpliced(index, 0, line).join('');

  async function restartSession() {
    await checkpoints.close();
    log = openSession(log.id);
    checkpoints = createCheckpoints();
    await checkpoints.recordPendingChanges();
    recoverPendingChange(log);
  }

  /** Leaves the marker as a process that no longer exists would. */
  async function killDuringCommand() {
    const markerPath = getStatePath('checkpoints', 'running', log.id);
    const marker = readFileSync(markerPath, 'utf8').replace(/"owner":"[^"]+"/, '"owner":"999999999-1"');
    checkpoints['discardBaseline']();
    writeFileSync(markerPath, marker);
  }

  for (const [serial, { kind, name, lineIndex }] of actions.entries()) {
    const path = join(directory, name);
    const command = { callId: `call${serial}`, text: '' };
    const writeUserLine = () => {
      userLines.push(`user ${serial}\n`);
      writeFileSync(path, insertLine(path, lineIndex, userLines.at(-1)));
    };
    if (MODEL_ACTIONS.includes(kind) && lineIndex % 2) turnStartId = log.events.at(-1).id + 1;
    if (kind === 'user') writeUserLine();
    else if (kind === 'undo') await undoChanges(log, workspace, listChangedFiles(log, turnStartId), 'skip');
    else if (kind === 'redo') await redoChanges(log, workspace);
    else if (kind === 'restart') await restartSession();
    else if (kind === 'tool' || kind === 'killTool') {
      const current = await readCurrentText(workspace, path);
      const previousId = log.events.at(-1).id;
      const after = insertLine(path, lineIndex, `tool ${serial}\n`);
      await recordChange(log, workspace, { path, current, after });
      if (kind === 'killTool') {
        const writtenLength = Math.floor((after.length * lineIndex) / 6);
        writeFileSync(path, after.slice(0, writtenLength) + (current?.raw ?? '').slice(writtenLength));
        writeFileSync(join(log.file.directory, 'pending-change'), String(previousId));
        await restartSession();
      }
    } else {
      await checkpoints.beginCommand(command, new AbortController().signal);
      if (kind === 'saveInCommand') {
        writeUserLine();
        reportSavedFile(path);
      } else if (kind === 'commandDelete' || lineIndex === 0) rmSync(path, { force: true });
      else writeFileSync(path, insertLine(path, lineIndex, `command ${serial}\n`));
      if (kind === 'killCommand') {
        await killDuringCommand();
        await restartSession();
      } else await checkpoints.recordCommand(command, false);
    }

    const removedVersions = listSessionChanges(log)
      .flatMap(({ events }) => events.map((id) => log.get(id)))
      .filter(({ before, after }) => before && !after)
      .map(({ before }) => readSnapshotForDisplay(log, before));
    const texts = [...FILE_NAMES.map((fileName) => readText(join(directory, fileName))), ...removedVersions].join('');
    expect(userLines.filter((line) => !texts.includes(line))).toEqual([]);
  }
  await checkpoints.close();
}

test("no mix of edits, commands, undo, redo and kills loses the user's text", { timeout: 120_000 }, async () => {
  const actions = fc.array(action, { minLength: 8, maxLength: 20 });
  await fc.assert(fc.asyncProperty(actions, runActions), { seed: 12, numRuns: 60 });
});
