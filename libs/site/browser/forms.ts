import { update } from "./live.js";
import { reopen, routeAddress, tellOtherTabsOfSignOut } from "./session.js";

const TIMEOUT_MS = 30_000;

/** Sends a form as JSON to the route that its button names, which is the one that the CLI calls. */
export async function onSubmit(event: SubmitEvent): Promise<void> {
  const [form, button] = [event.target as HTMLFormElement, event.submitter as HTMLButtonElement | null];
  if (!button?.value) return;
  event.preventDefault();
  if (form.ariaBusy) return;
  const output = form.querySelector("output") as HTMLOutputElement;
  const card = form.closest<HTMLElement>("article");
  [form.ariaBusy, output.value] = ["true", ""];
  try {
    const response = await fetch(routeAddress(button.value), {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify(fieldsOf(form)),
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    const { message } = await response.json();
    if (!response.ok) output.value = message;
    else if (!button.value.startsWith("v1/")) {
      if (button.value === "sign-out") tellOtherTabsOfSignOut();
      reopen();
    } else {
      // Its button may go, or become the one that undoes it.
      card?.setAttribute("tabindex", "-1");
      card?.focus({ preventScroll: true });
      await update();
    }
  } catch {
    output.value = "The server did not answer, so this may not have been saved.";
  }
  form.ariaBusy = null;
}

function fieldsOf(form: HTMLFormElement): Record<string, string> {
  const fields = [...form.querySelectorAll<HTMLInputElement>("[name]")];
  return Object.fromEntries(
    fields.map(({ name, type, value }) => [name, type === "date" && value ? `${value}T00:00:00Z` : value]),
  );
}
