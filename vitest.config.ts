import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          name: "unit",
          include: ["{libs,services}/**/src/**/*.test.ts", "scripts/*.test.ts"],
          testTimeout: 60_000,
        },
      },
      {
        test: {
          name: "e2e",
          include: ["test/*.test.ts", "infra/src/**/*.test.ts"],
          globalSetup: "test/support/global-setup.ts",
          testTimeout: 120_000,
          hookTimeout: 240_000,
          expect: { poll: { timeout: 45_000, interval: 100 } },
        },
      },
    ],
    maxWorkers: 2,
  },
});
