import { defineConfig } from "vitest/config";

// The tests' brokers live too briefly to repay the optimising compiler.
process.env.JAVA_TOOL_OPTIONS ??= "-XX:TieredStopAtLevel=1";

// A worker keeps its modules from file to file, since loading them takes seconds. So a test undoes what it patches.
export default defineConfig({
  test: {
    projects: [
      {
        test: {
          name: "unit",
          isolate: false,
          include: ["{libs,services}/**/src/**/*.test.ts", "scripts/*.test.ts"],
          testTimeout: 60_000,
        },
      },
      {
        test: {
          name: "e2e",
          isolate: false,
          include: ["test/*.test.ts"],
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
