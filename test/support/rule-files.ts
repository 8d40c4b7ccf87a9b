// Generates configuration files. It does not import vitest, because a benchmark uses it too.
export const withFrontMatter = (fields: string, body: string) => `---\n${fields}\n---\n${body}\n`;

/** Returns 200 path rules, 100 skills and 20 agents, each with a body of about 2 kB that starts with `BODY`. */
export function generateLargeConfiguration() {
  const body = `BODY ${'Keep functions short. '.repeat(90)}`;
  const generate = (count: number, createEntry: (index: number) => string[]) =>
    Array.from({ length: count }, (_, index) => createEntry(index));
  return Object.fromEntries([
    ...generate(200, (n) => [`.claude/rules/r${n}.md`, withFrontMatter(`paths:\n  - "src/m${n}/**"`, body)]),
    ...generate(100, (n) => [`.claude/skills/s${n}/SKILL.md`, withFrontMatter(`description: Skill ${n}`, body)]),
    ...generate(20, (n) => [`.claude/agents/a${n}.md`, withFrontMatter(`description: Agent ${n}\ntools: Read`, body)]),
  ]);
}
