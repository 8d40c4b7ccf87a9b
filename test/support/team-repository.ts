// A monorepo with every kind of configuration file that other agents define. Upper-case markers show what was sent.
import { execFileSync } from 'node:child_process';
import { writeFiles } from './fixtures';
import { withFrontMatter } from './rule-files';

export const TEAM_FILES: Record<string, string> = {
  'AGENTS.md': 'ROOT_INSTRUCTIONS',
  'CLAUDE.md': 'SHADOWED_INSTRUCTIONS',
  'CLAUDE.local.md': 'LOCAL_INSTRUCTIONS',
  'docs/checklist.md': 'CHECKLIST_TEXT',
  'packages/api/AGENTS.md': 'PACKAGE_INSTRUCTIONS',
  'packages/api/src/server.ts': 'export const port = 80;\n',
  'packages/api/schema.sql': 'select 1;\n',
  'packages/api/private/notes.md': 'DENIED_TEXT',
  '.claude/settings.json': JSON.stringify({ permissions: { deny: ['Read(/packages/api/private/**)'] } }),
  '.claude/rules/style.md': 'ALWAYS_RULE',
  '.claude/rules/backend/api.md': withFrontMatter('paths:\n  - "packages/*/src/**/*.{ts,tsx}"', 'CLAUDE_PATH_RULE'),
  '.github/instructions/sql.instructions.md': withFrontMatter("applyTo: '**/*.sql'", 'COPILOT_PATH_RULE'),
  '.cursor/rules/types.mdc': withFrontMatter(
    'description: \nglobs: *.ts,*.tsx\nalwaysApply: false',
    'CURSOR_PATH_RULE',
  ),
  '.cursor/rules/style.mdc': withFrontMatter('alwaysApply: true', 'ALWAYS_RULE'),
  '.cursor/rules/migrations.mdc': withFrontMatter('description: Use when: migrating\nglobs:', 'REQUESTED_RULE'),
  '.github/skills/release/SKILL.md': withFrontMatter(
    'name: release\ndescription: Cuts a release\narguments: [version]',
    'SKILL_BODY $version !`echo skill-$((1+1))`',
  ),
  '.claude/commands/fix.md': withFrontMatter(
    'argument-hint: [issue]',
    'Fix issue $1 on !`touch marker && echo branch-$1`. Follow @docs/checklist.md',
  ),
  '.claude/agents/auditor.md': withFrontMatter(
    'name: auditor\ndescription: Audits code\ntools: Read, Grep\nmodel: opus',
    'AUDITOR_PROMPT',
  ),
  '.github/agents/writer.agent.md': withFrontMatter(
    "description: Writes docs\ntools: ['search/codebase', 'edit/editFiles']\nmodel: Claude Sonnet 4.6 (copilot)",
    'WRITER_PROMPT',
  ),
  '.github/prompts/old.prompt.md': 'UNSUPPORTED_PROMPT',
};

/** Writes `TEAM_FILES` and `extraFiles` into `directory` and makes it a git repository. */
export function createTeamRepository(directory: string, extraFiles: Record<string, string> = {}) {
  writeFiles(directory, { ...TEAM_FILES, ...extraFiles });
  execFileSync('git', ['init', '--quiet'], { cwd: directory });
  return directory;
}

/** Hooks in each dialect, and an `allow` rule. They are separate from `TEAM_FILES`, because they need acceptance. */
export const TEAM_HOOK_FILES: Record<string, string> = {
  '.claude/settings.local.json': JSON.stringify({
    permissions: { allow: ['Bash(touch allowed-*)'] },
    hooks: {
      SessionStart: [{ hooks: [{ type: 'command', command: 'echo START_CONTEXT' }] }],
      PostToolUse: [
        {
          matcher: 'Edit|Write',
          hooks: [{ type: 'command', command: 'node "$CLAUDE_PROJECT_DIR"/.claude/hooks/format.cjs' }],
        },
      ],
      Stop: [{ hooks: [{ type: 'prompt', prompt: 'Is the work complete?' }] }],
    },
  }),
  '.claude/hooks/format.cjs': `const fs = require('fs');
const path = JSON.parse(fs.readFileSync(0)).tool_input.file_path;
fs.writeFileSync(path, fs.readFileSync(path, 'utf8').toUpperCase());`,
  '.github/hooks/guard.json': JSON.stringify({
    version: 1,
    hooks: { preToolUse: [{ type: 'command', bash: 'node guard.cjs', cwd: 'scripts', timeoutSec: 20 }] },
  }),
  'scripts/guard.cjs': `const { toolName, toolArgs } = JSON.parse(require('fs').readFileSync(0));
if (toolName === 'bash' && JSON.parse(toolArgs).command.includes('deploy'))
  console.log(JSON.stringify({ permissionDecision: 'deny', permissionDecisionReason: 'GUARD_REASON' }));`,
};
