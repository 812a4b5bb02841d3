// Getting the engine's text into requests, without ever holding up or failing a turn.
import { randomUUID } from 'node:crypto'
import { Timeout, within } from './engine.js'
import { contract } from './installed.js'
import { describe, textOf } from './sessions.js'

const SECTION = 'vaultmem'
const FIRST_WAIT_MS = 4_900
const WAIT_MS = 450

/** A message that the host logs and the model reads, but that no one takes for the person's. @param {string} text */
export const ownMessage = text => ({
  id: randomUUID(),
  role: 'user',
  content: [{ type: 'text', text }],
  source: { kind: 'vaultmem' },
})

class PromptState {
  /** Null before the first request. @type {string | null} */
  section = null
  /** The tools to offer; null while the engine has not said. @type {string[] | null} */
  tools = null
  /** @type {string[]} */
  said = []
  /** @type {string[]} */
  tail = []
  missed = 0
  warned = false
}

/**
 * @param {any} ctx
 * @param {import('./engine.js').Engine} engine
 * @param {(agent: any, text: string) => void} notify
 */
export function servePrompt(ctx, engine, notify) {
  /** @type {WeakMap<object, PromptState>} */
  const states = new WeakMap()
  /** @param {any} session @returns {PromptState} */
  const stateOf = session => states.get(session) ?? states.set(session, new PromptState()).get(session)

  /** @param {any} agent @param {PromptState} state */
  async function prepare(agent, state) {
    const { section, missed } = state
    const step = { said: state.said.splice(0).join('\n'), section, missed }
    try {
      const asked = engine.call('prepare', { session: describe(ctx, agent.session), step })
      // A late answer's tail goes with the next request. Its section is dropped, to keep the prefix.
      const answered = asked.then(answer => (answer.tail && state.tail.push(answer.tail), answer))
      const answer = await within(answered, section === null ? FIRST_WAIT_MS : WAIT_MS)
      state.section = answer.section
      state.tools = answer.tools
      state.warned = false
    } catch (error) {
      state.section ??= ''
      state.missed += 1
      if (error instanceof Timeout || state.warned) return
      state.warned = true
      notify(agent, `This turn has no memory. ${error.message}`)
    }
  }

  // Without `interpolate: false`, a `{{name}}` in a note would fail the turn.
  ctx.systemPrompt.section({ name: SECTION, order: 9500, interpolate: false, text: '' })

  ctx.on('agent/inbox/claimed', ({ agent, message }) => {
    if (message.source.kind === 'user') stateOf(agent.session).said.push(textOf(message))
  })

  // Providers are synchronous. This hook is the only place where a request can wait for the engine.
  ctx.on('system-prompt/assemble', async (_assembly, { agent }, next) => {
    const assembly = await next()
    if (!agent) return assembly
    const state = stateOf(agent.session)
    await prepare(agent, state)
    const withheld = name => state.tools?.includes(name) === false && contract.tools.some(t => t.name === name)
    return {
      ...assembly,
      sections: assembly.sections.map(each => (each.name === SECTION ? { ...each, text: state.section } : each)),
      tools: assembly.tools.filter(tool => !withheld(tool.name)),
    }
  })

  ctx.on('agent/pre-step', async ({ agent, step }, next) => {
    const decision = await next()
    const { tail } = stateOf(agent.session)
    // A message of ours in an empty first step would start a turn that nobody asked for.
    if (decision.kind !== 'enter' || !tail.length || (step === 1 && !decision.messages.length)) return decision
    return { ...decision, messages: [...decision.messages, ownMessage(tail.splice(0).join('\n'))] }
  })
}
