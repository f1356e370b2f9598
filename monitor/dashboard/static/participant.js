"use strict";

const grid = new AffectGrid($("rate"), () => ({}), (reply) =>
  say(reply.stored ? "Thank you. That is noted." : "That was not stored: nothing is being recorded. Please tell the researcher."));
const ALARMS = { lost: "The connection is lost. Trying again…", ended: "The session has ended. Thank you." };

follow({}, {
  state(state) {
    show($("alarm"), ALARMS[state]);
    document.body.classList.toggle("stale", state !== "live");
  },
  news({ person, elapsed, prompt, rating_scale, phase }) {
    grid.setScale(rating_scale);
    show($("who"), person);
    show($("question"), phase ? "Baseline" : prompt?.text ?? "No question for now");
    document.title = prompt ? `● ${prompt.text}` : "How do you feel?";
    $("guide").hidden = !phase;
    $("rate").hidden = !!phase;
    if (!phase) return;
    show($("instruction"), phase.instruction.replace(/(?<!\n)\n +/g, " "));
    $("progress").value = Math.max(0, (elapsed - phase.from_s) / (phase.to_s - phase.from_s));
  },
});
