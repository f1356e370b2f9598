// Marking, rating, the baseline and swapping.
"use strict";

const controls = { person: null, people: [] };
const whose = () => ({ person: controls.person });
const noted = (what, reply) =>
  say(reply.stored ? `${what} at ${clock(reply.elapsed ?? 0)}.` : `${what}, but NOT STORED: the monitor is not recording.`);
const swapped = (reply) =>
  reply && say(`${reply.new} ${reply.old === reply.new ? "is running already" : `has taken over from ${reply.old}`}. ${reply.doubt ?? ""}`);
const grid = new AffectGrid($("rate"), whose, (reply) => noted("Rated", reply));

function onSubmit(id, act) {
  $(id).onsubmit = (event) => (event.preventDefault(), act(event.target.elements));
}

onSubmit("mark", async ({ text, whom }) => {
  const words = text.value, people = whom.value ? controls.people : [controls.person];
  text.value = "";
  const replies = await Promise.all(people.map((person) => ask("mark", { person, text: words })));
  if (replies.includes(null)) text.value ||= words;
  else noted("Marked", replies.find((reply) => !reply.stored) ?? replies[0]);
});
onSubmit("baseline", ({ rest, reading }) => ask("baseline", { ...whose(), rest_s: +rest.value, reading_s: +reading.value }));
onSubmit("swap", async ({ path }) => {
  say("Checking the model…");
  // Windows copies a path with quotation marks around it.
  swapped(await ask("swap", { ...whose(), path: path.value.trim().replace(/^"(.*)"$/, "$1") }));
});
$("ask").onclick = async () => (await ask("prompt", whose())) && say("The question is on the participant's page.");
$("cancel").onclick = () => ask("cancel_baseline", whose());
$("rollback").onclick = async () => swapped(await ask("rollback", whose()));
$("swap").elements.path.onfocus = async () => {
  const files = (await ask("models", whose())) ?? [];
  show($("files"), files, () => files.map((value) => html("option", { value })));
};

function guideWords({ over, cancelled, phases, good, kept, problem }) {
  if (!over) return phases.at(-1).instruction;
  const those = (wanted) => Object.keys(good).filter((name) => good[name] === wanted).join(" and ");
  return [
    those(true) && `Taken for ${those(true)}${kept ? ", and kept for later runs" : ""}.`,
    those(false) && `The ${those(false)} had no good signal, so that baseline is as it was.`,
    problem, cancelled && "Cancelled.",
  ].filter((words) => words).join(" ");
}

function showControls(status, people) {
  const guide = status.baseline, phase = guide && !guide.over && guide.phases.at(-1);
  Object.assign(controls, { person: status.person, people });
  grid.setScale(status.rating_scale);
  show($("prompt"), status.prompt && `Waiting for an answer: ${status.prompt.text}`);
  show($("guide"), guide && guideWords(guide));
  $("participant").href = status.participant_url;
  $("everybody").hidden = people.length < 2;
  $("rollback").disabled = !status.rollback;
  $("cancel").disabled = $("progress").hidden = !phase;
  if (phase) $("progress").value = Math.max(0, (status.elapsed - phase.from_s) / (phase.to_s - phase.from_s));
}
