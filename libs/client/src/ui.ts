import { Badge, Card, Command, DailyBars, Empty, Facts, Figures, Table, Time } from "@afterloop/site/parts";
import { Fragment, h } from "preact";

/** What a plugin's page is built from: Preact's `h`, and the dashboard's own parts. Text is always escaped. */
export const ui = { h, Fragment, Badge, Card, Command, DailyBars, Empty, Facts, Figures, Table, Time };
