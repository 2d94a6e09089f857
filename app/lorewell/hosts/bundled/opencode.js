// Connects OpenCode to Lorewell: each event goes to lorewell-hook in Claude Code's shape.
import { spawn, spawnSync } from "node:child_process";

const { program, settings } = LAUNCH_VALUES;
const PATIENCE_MS = 10000;
const TOOLS = { read: "Read", edit: "Edit", multiedit: "Edit", write: "Write", bash: "Bash" };
const HELD = ["bash", "edit", "multiedit", "write", "patch", "apply_patch"]; // what a guard can hold
const toolCall = (tool, callID, args) => ({
  tool_name: TOOLS[tool] ?? tool,
  tool_use_id: callID,
  tool_input: { ...args, file_path: args.filePath, command: args.command ?? args.patchText },
});
const options = () => ({
  env: { ...process.env, ...settings },
  stdio: ["pipe", "pipe", "ignore"],
  timeout: PATIENCE_MS,
});

// Resolves to the hook's output, which is empty on any failure.
function ask(payload) {
  return new Promise((resolve) => {
    const pieces = [];
    const child = spawn(program, ["opencode"], options());
    child.on("error", () => resolve(""));
    child.on("close", () => resolve(Buffer.concat(pieces).toString()));
    child.stdout.on("data", (piece) => pieces.push(piece));
    child.stdin.on("error", () => {});
    child.stdin.end(JSON.stringify(payload));
  })
    .then((output) => JSON.parse(output))
    .catch(() => ({}));
}

export const Lorewell = async ({ directory, client }) => {
  const sessions = new Map();
  const session = (id) => sessions.get(id) ?? sessions.set(id, { id }).get(id);
  const payload = (own, event, fields) => ({
    hook_event_name: event,
    session_id: own.parent ?? own.id,
    cwd: directory,
    ...(own.parent && { agent_id: own.id, agent_type: "subagent" }),
    ...fields,
  });
  const reply = async (own, event, fields) => {
    const { systemMessage: message, hookSpecificOutput } = await ask(payload(own, event, fields));
    if (message) client?.tui?.showToast({ body: { message, variant: "info" } })?.catch(() => {});
    return hookSpecificOutput ?? {};
  };
  const send = async (...event) => (await reply(...event)).additionalContext ?? "";
  const brief = (own, source = "startup") =>
    (own.briefing ??= send(own, own.parent ? "SubagentStart" : "SessionStart", { source }));

  // OpenCode has no event for the end of a session.
  process.once("exit", () => {
    for (const own of sessions.values()) {
      if (own.parent || !own.briefing) continue;
      const input = JSON.stringify(payload(own, "SessionEnd", { reason: "exit" }));
      spawnSync(program, ["opencode"], { ...options(), input });
    }
  });

  const events = {
    "session.created": ({ info }) => (session(info.id).parent = info.parentID),
    "message.updated": ({ info }) => {
      if (info.role === "assistant") session(info.sessionID).answering = info.id;
    },
    "message.part.updated": ({ part }) => {
      const own = session(part.sessionID);
      if (part.type === "text" && part.messageID === own.answering) own.answer = part.text;
    },
    "session.compacted": ({ sessionID }) => {
      session(sessionID).briefing = undefined;
      return brief(session(sessionID), "compact");
    },
    "session.idle": ({ sessionID }) => {
      const own = session(sessionID);
      return own.parent || send(own, "Stop", { last_assistant_message: own.answer ?? "" });
    },
  };

  return {
    event: async ({ event }) => void (await events[event.type]?.(event.properties)),

    "experimental.session.compacting": async ({ sessionID }) =>
      void (await send(session(sessionID), "PreCompact", { trigger: "auto" })),

    // The system prompt is built anew for each request.
    "experimental.chat.system.transform": async ({ sessionID }, output) => {
      // Only its wording marks the request for a session's title, which needs no briefing.
      if (output.system[0]?.startsWith("You are a title generator")) return;
      const briefing = sessionID && (await brief(session(sessionID)));
      if (briefing) output.system.push(briefing);
    },

    "chat.message": async ({ sessionID }, { message, parts }) => {
      const own = session(sessionID);
      await brief(own);
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
      if (own.parent || !typed.length) return;
      own.answer = "";
      const prompt = typed.map((part) => part.text).join("\n");
      const text = await send(own, "UserPromptSubmit", { prompt, model: message.model?.modelID });
      // Parts are ordered by id, and this one sorts just after the last.
      const id = `${parts.at(-1).id}m`;
      if (text) parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true });
    },

    "tool.execute.before": async ({ tool, sessionID, callID }, { args }) => {
      if (!HELD.includes(tool)) return;
      const call = toolCall(tool, callID, args);
      const { permissionDecisionReason } = await reply(session(sessionID), "PreToolUse", call);
      if (permissionDecisionReason) throw new Error(permissionDecisionReason);
    },

    "tool.execute.after": async ({ tool, sessionID, callID, args = {} }, output) => {
      const result = typeof output?.output === "string" ? output.output : "";
      const exit = output?.metadata?.exit;
      const call = toolCall(tool, callID, args);
      const own = session(sessionID);
      const text = await (exit
        ? send(own, "PostToolUseFailure", { ...call, error: `Exit code ${exit}\n${result}` })
        : send(own, "PostToolUse", { ...call, tool_response: { stdout: result } }));
      if (text && typeof output?.output === "string") output.output += `\n\n${text}`;
    },
  };
};
