import type { Reports } from "@afterloop/client/internal";
import type { ComponentChildren } from "preact";

export interface Page {
  file: string;
  title: string;
  /** One sentence under the title. */
  lead: string;
  render(reports: Reports): Promise<ComponentChildren>;
}
