import { lstatSync, readdirSync, readFileSync, readlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startChat } from '../commands/support';

export const createShellReply = (command, input = {}) => ({ calls: [{ name: 'shell', input: { command, ...input } }] });
export const createEditReply = (path, old_text, new_text) => ({
  calls: [{ name: 'edit_file', input: { path, old_text, new_text } }],
});

/** Returns the mode and bytes of every entry under `directory`, by relative path. */
export function readTree(directory, prefix = '') {
  const entries = readdirSync(join(directory, prefix)).flatMap((name) => {
    const relativePath = join(prefix, name);
    const path = join(directory, relativePath);
    const stats = lstatSync(path);
    if (stats.isDirectory()) return [[relativePath, 'directory'], ...Object.entries(readTree(directory, relativePath))];
    const content = stats.isSymbolicLink() ? readlinkSync(path) : readFileSync(path, 'latin1');
    return [[relativePath, `${stats.mode.toString(8)} ${content}`]];
  });
  return Object.fromEntries(entries);
}

export async function startWorkspaceChat(files, settings = {}) {
  const chat = await startChat({ files, settings });
  return {
    ...chat,
    readFile: (name) => readFileSync(join(chat.directory, name), 'utf8'),
    writeFile: (name, content) => writeFileSync(join(chat.directory, name), content),
    runCommands: (...commands) =>
      chat.runTurn('go', ...commands.map((line) => createShellReply(line)), { text: 'done' }),
  };
}
