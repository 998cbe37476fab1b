# Gives an agent its lessons. The action comes from a copy of Afterloop in the workspace; in place of `./`,
# name your own fork or mirror of it, as <owner>/<repo>@<commit>.
name: Autofix
on: pull_request
permissions:
  contents: read
jobs:
  autofix:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - id: afterloop
        uses: ./
        with:
          url: ${{ vars.AFTERLOOP_URL }}
          token: ${{ secrets.AFTERLOOP_TOKEN }}
          stage: autofix
      # Through a variable, and never in the script itself, where the shell would run its backticks.
      - env:
          LESSONS: ${{ steps.afterloop.outputs.lessons }}
        run: printf '%s\n' "$LESSONS" >> prompt.md
