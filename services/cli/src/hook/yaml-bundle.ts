import { parseDocument } from "yaml";

export { parseDocument };

const SETTINGS = `# A comment
project: "acme/api"
lessons:
  window: 20
  stages: [autofix, 'review']
  enabled: on

redirects:
  rewrite:
    - { match: npm build, to: npm run build } # Another
    - match: git log
      flag: --stats
      to: --stat
`;

export function rehearse(): void {
  parseDocument(SETTINGS, { version: "1.1" }).toJS();
}
