import { expect, it } from 'vitest';
import { computeContextLimits } from '../../extension/context/limits';
import type { ModelInfo } from '../../extension/providers/types';
import { type Settings, settingsSchema } from '../../extension/settings/schema';

const computeLimits = (model: Partial<ModelInfo>, settings: Partial<Settings> = {}, observedWindow?: number) =>
  computeContextLimits(
    model as ModelInfo,
    settingsSchema.parse(settings),
    observedWindow,
    process.env.LONGWICK_CONTEXT_WINDOW,
  );

it.each([
  [{ window: 272_000 }, {}, 272_000, 217_600],
  [{ window: 1_000_000 }, {}, 1_000_000, 900_000],
  [{ window: 1_000_000, defaultMaxOutput: 128_000 }, {}, 1_000_000, 872_000],
  [{ window: 1_000_000, defaultMaxOutput: 128_000 }, { autoCompactWindow: 200_000 }, 200_000, 160_000],
  [{ window: 200_000 }, { autoCompactWindow: 1_500_000 }, 200_000, 160_000],
  [{ window: 922_000, totalWindow: 1_050_000 }, { maxOutputTokens: 128_000 }, 922_000, 822_000],
  [{ window: 1_000_000, defaultMaxOutput: 128_000 }, { contextWindow: 100_000 }, 100_000, 50_000],
  [{ window: 200_000 }, { contextWindow: 500_000 }, 200_000, 160_000],
  [{ window: 200_000 }, { compactAt: 150_000 }, 200_000, 150_000],
  [{ window: 200_000 }, { compactAt: 190_000 }, 200_000, 160_000],
  [{}, { contextWindow: 500_000 }, 500_000, 400_000],
])('%j with %j has a limit of %d and compacts at %d', (model, settings, limit, threshold) => {
  expect(computeLimits(model, settings)).toMatchObject({ limit, threshold, windowKnown: true });
});

it('uses the default window until a server reports one', () => {
  expect(computeLimits({})).toMatchObject({ limit: 102_400, windowKnown: false });
  expect(computeLimits({}, {}, 16_384)).toMatchObject({ limit: 16_384, windowKnown: true });
});

it("prefers the environment's window to the setting, and reports an invalid value", () => {
  process.env.LONGWICK_CONTEXT_WINDOW = '128000';
  expect(computeLimits({ window: 200_000 }, { contextWindow: 60_000 }).limit).toBe(128_000);
  process.env.LONGWICK_CONTEXT_WINDOW = 'large';
  expect(() => computeLimits({})).toThrow(/LONGWICK_CONTEXT_WINDOW is "large"/);
});
