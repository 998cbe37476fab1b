import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          name: "unit",
          include: ["{libs,services}/*/src/**/*.test.ts", "infra/src/**/*.test.ts"],
          testTimeout: 30_000,
        },
      },
    ],
  },
});
