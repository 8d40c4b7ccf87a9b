import { defineConfig } from 'vitest/config';

const needingPrograms = ['test/editor/**', 'test/servers/**'];

export default defineConfig({
  test: {
    globalSetup: 'test/support/run-directory.ts',
    projects: [
      {
        test: {
          name: 'core',
          include: ['test/**/*.test.ts'],
          exclude: needingPrograms,
          setupFiles: 'test/support/isolate.ts',
          testTimeout: 60_000,
        },
      },
      {
        test: {
          name: 'servers',
          include: ['test/servers/**/*.test.ts'],
          setupFiles: 'test/support/isolate.ts',
          testTimeout: 180_000,
          hookTimeout: 180_000,
        },
      },
      {
        test: {
          name: 'editor',
          include: ['test/editor/**/*.test.ts'],
          fileParallelism: false,
          testTimeout: 180_000,
          hookTimeout: 300_000,
        },
      },
    ],
  },
});
