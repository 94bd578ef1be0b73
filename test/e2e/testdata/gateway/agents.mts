// The same as agents.py, with the Vercel AI SDK.
import { readFileSync } from "node:fs";
import { anthropic } from "@ai-sdk/anthropic";
import { openai } from "@ai-sdk/openai";
import { generateText, jsonSchema, stepCountIs, streamText, tool } from "ai";
import type { JSONSchema7, LanguageModel, ModelMessage, ToolSet } from "ai";

interface Scene {
  tools: { name: string; description: string; inputSchema: JSONSchema7 }[];
  results: Record<string, string>;
  turns: string[];
}

const scene: Scene = JSON.parse(readFileSync(process.argv[2], "utf8"));

async function play(model: LanguageModel, streamed: boolean): Promise<{ ran: string[]; answers: string[] }> {
  const ran: string[] = [];
  const tools: ToolSet = {};
  for (const { name, description, inputSchema } of scene.tools) {
    tools[name] = tool({
      description,
      inputSchema: jsonSchema<Record<string, unknown>>(inputSchema),
      execute: (input) => {
        ran.push([name, ...Object.keys(input).sort().map((key) => input[key])].join(" "));
        return scene.results[name];
      },
    });
  }
  const messages: ModelMessage[] = [];
  const answers: string[] = [];
  for (const content of scene.turns) {
    messages.push({ role: "user", content });
    const request = { model, tools, messages, maxOutputTokens: 1024, stopWhen: stepCountIs(5) };
    const reply = streamed ? streamText(request) : await generateText(request);
    answers.push(await reply.text);
    messages.push(...(await reply.responseMessages));
  }
  return { ran, answers };
}

const models = {
  "ai completions": openai.chat("scripted"),
  "ai responses": openai("scripted"),
  "ai anthropic": anthropic("scripted"),
};
for (const [agent, model] of Object.entries(models)) {
  for (const streamed of [false, true]) {
    console.log(JSON.stringify({ agent, streamed, ...(await play(model, streamed)) }));
  }
}
