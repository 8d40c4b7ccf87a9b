// Built-in commands that expand to a prompt.
import type { Command } from './types';

const INIT_PROMPT = `Draft an AGENTS.md for this repository. It is sent with every request, so keep it under 40 lines.
Read the README, the build and CI configuration, and any instruction files of other agents. Include only what an agent cannot quickly derive from the code: the exact commands to build, lint and run one test, conventions that differ from the language's defaults, and known pitfalls. Omit directory listings and general advice, and state nothing that you did not see in the repository.
AGENTS.md takes precedence over CLAUDE.md, .github/copilot-instructions.md, .clinerules and .cursorrules in its directory, so carry over every instruction from those that still holds, even past 40 lines. If AGENTS.md exists, make only the edits that it needs.
Finish by telling me that /reload applies it.`;

const REVIEW_PROMPT = `Review code changes, without modifying any file.
Unless I name a target below, review the uncommitted changes: git status --short, git diff HEAD and the untracked files. If there are none, review this branch against its merge base with the default branch. If that is empty too, or this is not a git repository, say so and stop.
Read enough surrounding code to confirm each finding. Report defects that the changes introduce: wrong behaviour, data loss, security holes, broken callers, missing tests and violations of the project's instructions. List the most severe first, each with path:line, the input that triggers it and a fix. Omit style preferences. If you find nothing, say what you checked.`;

function createPromptCommand(command: Omit<Command, 'run'>, prompt: string): Command {
  return {
    ...command,
    isOverridable: true,
    run: async (argument) => ({
      type: 'prompt',
      prompt: { text: `${prompt}\n\n${argument}`.trim(), typed: `/${command.name} ${argument}`.trim() },
    }),
  };
}

export const initCommand = createPromptCommand(
  { name: 'init', description: 'Draft a short AGENTS.md for this project', arguments: '[notes]' },
  INIT_PROMPT,
);

export const reviewCommand = createPromptCommand(
  { name: 'review', description: 'Review the uncommitted changes, or else the branch', arguments: '[target or focus]' },
  REVIEW_PROMPT,
);
