// Getting the engine's text into requests, without ever holding up or failing a turn.
import { randomUUID } from 'node:crypto'
import { relieve } from './compaction.js'
import { Timeout, unlessAborted, within } from './engine.js'
import { contract } from './installed.js'
import { describe, pressureOf, textOf } from './sessions.js'
import { say } from './wording.js'

const SECTION = 'vaultmem'
const TRIAL = Symbol('trial assembly')
const FIRST_WAIT_MS = 4_900
const WAIT_MS = 450
const FINISH_WAIT_MS = 30_000
const ACTION_CHARACTERS = 4_000
const ACTIONS_KEPT = 12

/**
 * A message that the host logs and the model reads, but that no one takes for the person's.
 * @param {string} text
 * @param {string} [kind]
 */
export const ownMessage = (text, kind = 'vaultmem') => ({
  id: randomUUID(),
  role: 'user',
  content: [{ type: 'text', text }],
  source: { kind },
})

/** An error is at the start of an output or at its end. @param {string} text */
const ends = text =>
  text.length <= ACTION_CHARACTERS ? text : `${text.slice(0, ACTION_CHARACTERS / 2)}\n${text.slice(-ACTION_CHARACTERS / 2)}`

/** The session itself knows its window only after a request. @param {any} ctx @param {any} agent */
async function windowOf(ctx, agent) {
  try {
    const { provider, model } = agent.session.requestHeader()?.config ?? agent.options
    return (await within(ctx.llm.resolveModelInfo(provider, model), WAIT_MS)).context.contextWindow ?? 0
  } catch {
    return 0 // the section then has its full size
  }
}

class PromptState {
  /** Null before the first request. @type {string | null} */
  section = null
  /** The tools to offer; null while the engine has not said. @type {string[] | null} */
  tools = null
  /** @type {string[]} */
  said = []
  /** @type {string[]} */
  tail = []
  /** Tool calls and results since the last request. @type {{id: string, name?: string, text: string, isError?: boolean}[]} */
  actions = []
  /** Whether the system prompt really holds our section; null while unknown. @type {boolean | null} */
  arrived = null
  /** The section whose arrival the engine has been told of. @type {string | null} */
  reported = null
  occasion = ''
  opensTurn = false
  isInTurn = false
  needsFinishing = false
  compactions = 0
  leftByCompaction = 0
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

  /** @param {any} agent @param {PromptState} state @param {object} step */
  function ask(agent, state, step) {
    const { section, occasion, arrived, missed, compactions } = state
    const facts = { section, occasion, arrived, missed, compactions, left_by_compaction: state.leftByCompaction }
    const request = {
      session: describe(ctx, agent.session),
      step: { ...step, ...facts, ...pressureOf(ctx, agent.session) },
      reserved: agent.session.requestHeader()?.config.maxTokens ?? 0,
    }
    // A late answer's tail goes with the next request. Its section is dropped, to keep the prefix.
    const answered = engine.call('prepare', request).then(answer => (answer.tail && state.tail.push(answer.tail), answer))
    return within(answered, section === null || step.follows_relief ? FIRST_WAIT_MS : WAIT_MS)
  }

  /** @param {any} agent @param {PromptState} state @param {AbortSignal | undefined} signal */
  async function prepare(agent, state, signal) {
    const said = state.said.splice(0).join('\n')
    const actions = state.actions.splice(0).slice(-ACTIONS_KEPT)
    const model_window = state.section === null ? await windowOf(ctx, agent) : 0
    const step = { opens_turn: state.opensTurn || !!said, said, actions, model_window }
    state.opensTurn = false
    try {
      let answer = await ask(agent, state, { ...step, may_relieve: state.isInTurn && !!signal })
      if (answer.needs_relief) {
        // Here, and not after assembly as the host does, so that this very request has the new section.
        await relieve(ctx, engine, agent, signal)
        answer = await ask(agent, state, { ...step, follows_relief: true })
      }
      // If the first request went out with every tool, taking one away would change the prefix too.
      if (state.section === null || answer.section) state.tools = answer.tools
      state.section = answer.section
      state.occasion = answer.occasion
      state.needsFinishing = answer.needs_finishing
      state.warned = false
    } catch (error) {
      state.section ??= ''
      state.missed += 1
      if (error instanceof Timeout || state.warned || signal?.aborted) return
      state.warned = true
      notify(agent, say('noMemory', error.message))
    }
  }

  // Without `interpolate: false`, a `{{name}}` in a note would fail the turn.
  ctx.systemPrompt.section({ name: SECTION, order: 9500, interpolate: false, text: '' })

  ctx.on('session/event', (session, { type, data }) => {
    const state = stateOf(session)
    if (type === 'turn/start') state.opensTurn = state.isInTurn = true
    if (type === 'turn/end') state.isInTurn = false
    if (type === 'tool/call') state.actions.push({ id: data.callId, name: data.name, text: ends(data.arguments) })
    if (type === 'tool/result') {
      const { toolCallId: id, isError } = data.message
      state.actions.push({ id, isError, text: ends(textOf(data.message)) })
    }
    if (type === 'compaction/end' && !data.error) {
      state.compactions += 1
      state.leftByCompaction = pressureOf(ctx, session).used
    }
  })
  ctx.on('agent/inbox/claimed', ({ agent, message }) => {
    if (message.source.kind === 'user') stateOf(agent.session).said.push(textOf(message))
  })

  // Providers are synchronous. This hook is the only place where a request can wait for the engine.
  ctx.on('system-prompt/assemble', async (_assembly, context, next) => {
    const assembly = await next()
    const { agent } = context
    if (!agent || context[TRIAL]) return assembly
    const state = stateOf(agent.session)
    if (state.section === null) {
      // A preset such as `minimal` drops sections after this hook, so only a whole assembly shows it.
      const trial = await ctx.systemPrompt.assemble({ ...context, [TRIAL]: true })
      if (!trial.sections.some(each => each.name === SECTION)) state.arrived = false
    }
    await prepare(agent, state, context.signal)
    const withheld = name => state.tools?.includes(name) === false && contract.tools.some(t => t.name === name)
    return {
      ...assembly,
      sections: assembly.sections.map(each => (each.name === SECTION ? { ...each, text: state.section } : each)),
      tools: assembly.tools.filter(tool => !withheld(tool.name)),
    }
  })

  ctx.on('llm/stream', (options, next) => {
    const session = options.purpose === undefined && options.sessionId && ctx.agents.get(options.sessionId)?.session
    const state = session && stateOf(session)
    if (state?.section && state.section !== state.reported) {
      const system = options.messages.findLast(message => message.role === 'system' && message.content.length)
      state.arrived = !!system && textOf(system).includes(state.section.trim())
      state.reported = state.section
      engine.tell('sent', { session: describe(ctx, session), arrived: state.arrived })
    }
    return next()
  })

  // Still inside the turn, so that the person cannot type into a session that is being handed over.
  ctx.on('agent/turn-stopping', async ({ agent, signal }) => {
    if (!stateOf(agent.session).needsFinishing || agent.inbox?.hasPending) return
    const finishing = engine.call('finishing', { session: describe(ctx, agent.session) })
    await within(unlessAborted(finishing, signal), FINISH_WAIT_MS).catch(() => {})
  })

  ctx.on('agent/pre-step', async ({ agent, step }, next) => {
    const decision = await next()
    const { tail } = stateOf(agent.session)
    // A message of ours in an empty first step would start a turn that nobody asked for.
    if (decision.kind !== 'enter' || !tail.length || (step === 1 && !decision.messages.length)) return decision
    return { ...decision, messages: [...decision.messages, ownMessage(tail.splice(0).join('\n'))] }
  })
}
