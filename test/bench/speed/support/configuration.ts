// A project's configuration files, at a usual size times `scale`.
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { CHECKOUT } from '../../../../scripts/launch/programs.js';
import { withFrontMatter } from '../../../support/rule-files';
import { generateText } from './input';

export function writeConfigFile(path: string, content: string | object) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, typeof content === 'string' ? content : JSON.stringify(content));
}

/** Returns the label of the size. */
export function writeInstructionFiles(root: string, scale: number) {
  for (let index = 0; index < 10 * scale; index++) {
    const files = {
      [`rules/rule${index}.md`]: `paths:\n  - "src/module${index}/**"`,
      [`skills/skill${index}/SKILL.md`]: `description: Skill ${index}`,
      [`commands/command${index}.md`]: `description: Command ${index}`,
    };
    for (const [path, fields] of Object.entries(files))
      writeConfigFile(join(root, '.claude', path), withFrontMatter(fields, generateText(2000)));
  }
  return `${30 * scale} rules, skills and commands`;
}

/** Defines two stdio servers in the user's `mcp.json`, which needs no approval. Returns the label of the size. */
export function writeMcpServers(configDirectory: string, scale: number) {
  const tools = Array.from({ length: 20 * scale }, (_, index) => ({
    name: `tool_${index}`,
    description: generateText(200),
    inputSchema: { type: 'object', properties: { query: { type: 'string', description: generateText(80) } } },
  }));
  const args = [join(CHECKOUT, 'test/tools/mcp/scripted-server.js'), JSON.stringify(tools)];
  const server = { command: process.execPath, args };
  writeConfigFile(join(configDirectory, 'longwick/mcp.json'), { mcpServers: { first: server, second: server } });
  return `2 servers of ${tools.length} tools`;
}
