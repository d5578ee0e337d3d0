// The ends of a round: send to the agent, approve, submit to the forge, and stop the server.

const SUMMARY = `summary.${data.repository}`;

const unfinished = () =>
  [...drafts.values()].filter((draft) => draft.text.trim()).map((draft) => `Not saved yet: ${draft.input.ariaLabel}.`);

async function send() {
  if (unfinished().length && !(await ask("Send without what you are still writing?", unfinished(), "Send"))) return;
  const { sent } = await write("send", {});
  say(`Sent ${counted(sent, "comment")} to the agent.`, "news");
}

async function approve() {
  const warnings = [...(await write("approval_warnings", {})).warnings, ...unfinished()];
  if (warnings.length && !(await ask("Approve all the same?", warnings, "Approve"))) return;
  await write("approve", {});
  say("Approved. The agent is told; nothing is posted on a forge.", "news");
}

function showInSubmit(...children) {
  byId("preview").replaceChildren(...children.filter(Boolean));
  byId("post").hidden = true;
  byId("show-preview").hidden = false;
}

const warningsIn = (warnings) => warnings.map((words) => remark(words, true));

// Whatever goes wrong is said in the dialog, which covers the page's own messages.
async function whileSubmitting(doing, act) {
  showInSubmit(remark(doing));
  byId("submit-fields").disabled = true;
  try {
    await act();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    showInSubmit(...warningsIn([error.message]));
  } finally {
    byId("submit-fields").disabled = false;
  }
}

async function showPreview() {
  const verdict = document.querySelector("[name=verdict]:checked").value || null;
  const preview = await write("preview", { summary: byId("summary").value, verdict });
  if (preview.nothing) return showInSubmit(...warningsIn([preview.nothing, ...preview.warnings]));
  const sections = preview.sections.map(({ heading, text }) =>
    element("section", "", element("h4", "", heading), element("pre", "", text)),
  );
  showInSubmit(
    element("h3", "", preview.title),
    remark(preview.facts),
    ...warningsIn([...preview.warnings, ...unfinished()]),
    ...sections,
  );
  byId("post").hidden = false;
  byId("show-preview").hidden = true;
  byId("post").onclick = () => whileSubmitting("Posting…", () => post(preview.number));
}

async function post(preview) {
  const { message, url, warnings } = await write("post", { preview });
  stored.set(SUMMARY, (byId("summary").value = ""));
  showInSubmit(element("p", "posted", message, " ", url && link(url, "", "Open it")), ...warningsIn(warnings));
}

async function quit() {
  if (dock.shown) return closeDock();
  if (!(await ask("End the review and stop its server?", unfinished(), "End"))) return;
  await write("quit", {});
  document.body.classList.add("ended");
  showGone(true);
}

Object.assign(actions, { send, approve, quit });

addEventListener("DOMContentLoaded", () => {
  for (const opener of document.querySelectorAll(".to-submit"))
    opener.onclick = () => (showInSubmit(), byId("submit").showModal());
  byId("summary").value = stored.get(SUMMARY) ?? "";
  // What is posted is what was previewed.
  byId("submit-fields").oninput = () => (stored.set(SUMMARY, byId("summary").value), showInSubmit());
  byId("show-preview").onclick = () => whileSubmitting("Asking the forge…", showPreview);
});
