import { execFileSync } from 'node:child_process';

export const runGit = (directory, ...args) =>
  execFileSync('git', ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', ...args], {
    cwd: directory,
    encoding: 'utf8',
  });

export function commitAll(directory) {
  runGit(directory, 'init', '-q');
  runGit(directory, 'add', '-A');
  runGit(directory, 'commit', '-qm', 'Initial commit');
}
