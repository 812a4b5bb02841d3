// The tools and the `/vault` command, each passed straight to the engine.
import { unlessAborted, within } from './engine.js'
import { contract } from './installed.js'
import { describe } from './sessions.js'
import { say } from './wording.js'

const TOOL_WAIT_MS = 180_000
const NOTICE = 'notice'

/** @param {any} ctx @param {import('./engine.js').Engine} engine */
export function serveTools(ctx, engine) {
  for (const definition of contract.tools) {
    ctx.tools.register({
      ...definition,
      output: { schema: { type: 'string' }, render: (_arguments, text) => [{ type: 'text', text }] },
      execute: (given, { agent, signal }) => {
        const request = { session: describe(ctx, agent.session), name: definition.name, arguments: given }
        return within(unlessAborted(engine.call('tool', request), signal), TOOL_WAIT_MS)
      },
    })
  }
}

/**
 * @param {any} ctx
 * @param {import('./engine.js').Engine} engine
 * @returns {(agent: any, text: string) => void} Shows the person a notice.
 */
export function serveCommand(ctx, engine) {
  /** @type {WeakMap<object, string[]>} */
  const notices = new WeakMap()

  ctx.commands.register({
    name: 'vault',
    description: say('command'),
    input: { hint: contract.verbs.join(' | ') },
    async handler({ agent, rawInput, signal }) {
      const notice = rawInput.trim() === NOTICE && notices.get(agent)?.shift()
      if (notice) return { kind: 'success', text: notice }
      try {
        const asked = engine.call('command', { session: describe(ctx, agent.session), line: rawInput })
        return { kind: 'success', text: await unlessAborted(asked, signal) }
      } catch (error) {
        return { kind: 'error', text: error.message }
      }
    },
  })

  // A command's result is a row in the chat and no part of the prompt, so we run our own to say something.
  /** @param {any} agent @param {string} text */
  function notify(agent, text) {
    if (!agent) return
    notices.set(agent, [...(notices.get(agent) ?? []), text])
    ctx.commands.execute(agent, `/vault ${NOTICE}`, [], new AbortController().signal).catch(() => {})
  }
  engine.instructions.notify = ({ id, text }) => notify(ctx.agents.get(id), text)
  return notify
}
