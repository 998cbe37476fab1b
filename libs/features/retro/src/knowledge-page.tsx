import type { Page } from "@afterloop/descriptors";
import { Badge, Empty, Time } from "@afterloop/site/parts";
import { factsOf } from "./knowledge.js";
import type { OwnSettings } from "./settings.js";

export const knowledgePage: Page<OwnSettings> = {
  file: "knowledge.html",
  title: "Knowledge",
  lead: "Lessons that a model drew from retros. They are not verified, and never go into a prompt by themselves.",
  async render(context) {
    const facts = await factsOf(context);
    if (facts.length === 0) {
      return (
        <Empty title="No facts yet" command="afterloop retro --analyze">
          Set AFTERLOOP_RETRO_MODEL and AFTERLOOP_RETRO_URL to have a model analyse the items that have
          findings.
        </Empty>
      );
    }
    return (
      <>
        <div class="filters" id="filters">
          <input type="search" aria-label="Search the facts" placeholder="Search the facts" />
          <output id="filter-note" class="muted small" />
        </div>
        {facts.map(({ slug, text, model, sources, last_seen }) => (
          <article key={slug} id={slug} class="card">
            <strong>{text}</strong>
            <p class="row muted small">
              <Badge tone="neutral">model-generated</Badge>
              <span>
                by {model}, last on <Time at={last_seen} />
              </span>
              <code>{slug}</code>
            </p>
            <p class="muted small">
              Derived from {sources.map(({ item, pr }) => (pr ? `${item} (PR ${pr})` : item)).join(", ")}
            </p>
          </article>
        ))}
      </>
    );
  },
};
