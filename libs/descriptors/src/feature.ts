import type { Annotation, Proposal, RaisedProposal } from "@afterloop/advice";
import type { Projection } from "@afterloop/projection";
import type { ComponentChildren } from "preact";
import type { z } from "zod";
import type { Context, Sections } from "./context.js";
import type { Gap, RaisedFinding } from "./findings.js";
import type { Operation } from "./operation.js";

/** A page of the dashboard, live and in an export. */
export interface Page<Settings = Sections> {
  /** Such as `deploys.html`. */
  file: string;
  title: string;
  /** One sentence under the title. */
  lead: string;
  /** The file of the page that it is a tab of. */
  under?: string;
  /** It answers the query in its address, so it takes no updates, and an export leaves it out. */
  isQuery?: boolean;
  render(context: Context<Settings>, query: Record<string, string>): Promise<ComponentChildren>;
}

type Contributing<Settings> = Omit<Context<Settings>, "findings" | "mistakes">;

/** All that a feature adds to Afterloop. Built-in ones and plugins are alike. */
export interface Feature<Settings = Sections> {
  name: string;
  /** The schema of each section of afterloop.yaml that it owns. An absent section is parsed as `{}`. */
  settings?: { [Section in keyof Settings]?: z.ZodType<Settings[Section]> };
  /** Faults in its settings that do not stop it. */
  warnings?(settings: Settings): string[];
  /** Its projections run unless this is false for every project. */
  isEnabled?(settings: Settings): boolean;
  /** Called once for the settings at the top of the file, and once for each entry of `projects`. */
  projections?(settings: Settings): Projection[];
  operations?: readonly Operation<unknown>[];
  pages?: readonly Page<NoInfer<Settings>>[];
  /** What it adds to the top of another feature's page, by that page's file. */
  cards?: Record<string, Page<NoInfer<Settings>>["render"]>;
  /** The mistakes that it has found, for the one list that a person reviews. */
  proposals?(context: Contributing<NoInfer<Settings>>): Promise<(RaisedProposal | Proposal)[]>;
  /** What it knows of mistakes that other features have found. */
  annotations?(context: Contributing<NoInfer<Settings>>): Promise<Annotation[]>;
  /** What it adds to findings.json. */
  findings?(
    context: Omit<Context<NoInfer<Settings>>, "findings">,
  ): Promise<{ findings?: RaisedFinding[]; gaps?: Gap[] }>;
}

/** Infers the type of the settings from their schemas. */
export function defineFeature<Settings = Sections>(feature: Feature<Settings>): Feature {
  return feature as unknown as Feature;
}
