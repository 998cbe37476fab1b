plugins: [./deploys.mjs]

deploys:
  failures_in_a_row: 3

projects:
  acme/payments:
    deploys:
      failures_in_a_row: 1
