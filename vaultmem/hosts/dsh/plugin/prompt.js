// Getting the engine's text into requests, without ever holding up a turn.
import { randomUUID } from 'node:crypto'
import { awaitCompaction } from './compaction.js'
import { EngineError, START_WAIT_MS, Timeout, unlessAborted, within } from './engine.js'
import { requireShape } from './guard.js'
import { checkPast, hasGuests } from './guests.js'
import {
  appendsSections,
  hasSection,
  holdsSection,
  registerSection,
  requireSections,
  withoutSection,
  withSection,
} from './section.js'
import { describe, pressureOf } from './sessions.js'
import { stateOf } from './steps.js'
import { ToolOffer } from './tools.js'
import { say } from './wording.js'

const TRIAL = Symbol('trial assembly')
const WAIT_MS = 450
const FINISH_WAIT_MS = 30_000

/** @typedef {import('./steps.js').PromptState} PromptState */

/**
 * Makes a message that the host logs and the model reads, but that no one takes for the person's.
 * @param {string} text
 * @param {string} [kind]
 */
export const ownMessage = (text, kind = 'vaultmem') => ({
  id: randomUUID(),
  role: 'user',
  content: [{ type: 'text', text }],
  source: { kind },
})

/** Looks up the model's window, which a session knows only after a request. @param {any} ctx @param {any} context */
async function windowOf(ctx, { agent, modelSelection }) {
  try {
    const { provider, model } = modelSelection ?? agent.session.requestHeader()?.config ?? agent.options
    return (await within(ctx.llm.resolveModelInfo(provider, model), WAIT_MS)).context.contextWindow ?? 0
  } catch {
    return 0 // the section then has its full size
  }
}

/** A preset such as `minimal` drops sections after our hook, so only a whole assembly shows it. @param {any} ctx @param {any} context */
async function dropsSection(ctx, context) {
  try {
    return !hasSection(await within(ctx.systemPrompt.assemble({ ...context, [TRIAL]: true }), START_WAIT_MS))
  } catch {
    return false // the request will show it
  }
}

/**
 * @param {any} ctx
 * @param {import('./engine.js').Engine} engine
 * @param {import('./guard.js').Guard} guard
 * @param {import('./notices.js').Notices} notices
 */
export function servePrompt(ctx, engine, guard, notices) {
  const toolOffer = new ToolOffer(ctx, engine, guard)

  /** Measures how full the window is. Without that the engine does not compact, but still gives memory. @param {any} agent */
  function measure(agent) {
    const { session } = agent
    const read = () => ({ ...pressureOf(ctx, session), reserved: session.requestHeader()?.config.maxTokens ?? 0 })
    return guard.attempt('compaction', read, agent) ?? { used: 0, window: 0, reserved: 0 }
  }

  /** @param {any} agent @param {PromptState} state @param {object} step */
  function ask(agent, state, step) {
    const { section, occasion, arrived, missed, compactions } = state
    const { used, window, reserved } = measure(agent)
    const facts = {
      section,
      occasion,
      arrived,
      missed,
      compactions,
      used,
      window,
      left_by_compaction: state.leftByCompaction,
      appends_sections: state.appendsSections,
    }
    const request = { session: describe(ctx, agent.session), step: { ...step, ...facts }, reserved }
    // A late answer's tail goes with the next request. Its section is dropped, to keep the prefix.
    const answered = engine.call('prepare', request).then(answer => {
      if (answer.tail) state.tail.push(answer.tail)
      return answer
    })
    return within(answered, section === null || step.follows_relief ? START_WAIT_MS : WAIT_MS)
  }

  /** Brings the state up to date with the engine's answer. @param {any} context @param {PromptState} state */
  async function prepare(context, state) {
    const { agent, signal } = context
    const isFirst = state.section === null
    if (isFirst && (await dropsSection(ctx, context))) state.arrived = false
    const step = { ...state.takeNews(), model_window: isFirst ? await windowOf(ctx, context) : 0 }
    try {
      let answer = await ask(agent, state, { ...step, may_relieve: state.isInTurn && !!signal })
      if (answer.needs_relief) {
        // Here, and not after assembly as the host does, so that this very request has the new section.
        await awaitCompaction(ctx, engine, agent, signal)
        answer = await ask(agent, state, { ...step, follows_relief: true })
      }
      // If the first request went out with every tool, taking one away would change the prefix too.
      if (isFirst || answer.section) state.tools = answer.tools
      state.section = answer.section
      state.occasion = answer.occasion
      state.needsFinishing = answer.needs_finishing
      state.warned = false
    } catch (error) {
      state.section ??= ''
      state.missed += 1
      if (!(error instanceof EngineError)) throw error
      if (error instanceof Timeout || state.warned || signal?.aborted) return
      state.warned = true
      notices.show(agent, say('noMemory', error.message))
    }
  }

  guard.attempt('memory', () => registerSection(ctx))

  // Providers are synchronous. This hook is the only place where a request can wait for the engine.
  guard.amend('system-prompt/assemble', 'memory', async (assembly, _given, context) => {
    toolOffer.notice(assembly)
    const { agent } = context
    if (!agent || context[TRIAL]) return assembly
    requireSections(assembly)
    const { session } = agent
    const state = stateOf(session)
    await checkPast(ctx, session)
    if (!hasGuests(session.header)) await prepare(context, state)
    // Asked again, since a guest may have written while the engine was answering.
    if (hasGuests(session.header)) {
      notices.showOnce(agent, 'guests', say('guests'))
      state.takeNews()
      state.section = ''
      return toolOffer.limit(withSection(assembly, ''), agent, [])
    }
    const wasMissed = state.section === '' && state.missed > 0
    const filled = wasMissed ? withoutSection(assembly) : withSection(assembly, state.section)
    return state.tools ? toolOffer.limit(filled, agent, state.tools) : filled
  })

  guard.intercept('llm/stream', 'arrival', options => {
    const session = options.purpose === undefined && options.sessionId && ctx.agents.get(options.sessionId)?.session
    const state = session && stateOf(session)
    if (!state?.section || state.section === state.reported) return
    state.appendsSections = appendsSections(options.messages)
    state.arrived = holdsSection(options.messages, state.section)
    state.reported = state.section
    engine.tell('sent', { session: describe(ctx, session), arrived: state.arrived })
  })

  guard.amend('agent/pre-step', 'tail', (decision, { agent, step }) => {
    const { tail, isRetry } = stateOf(agent.session)
    if (!tail.length || decision.kind === 'reject' || hasGuests(agent.session.header)) return decision
    requireShape(decision.kind === 'enter' && Array.isArray(decision.messages), 'decision', decision)
    // A message that the host cannot log would fail the turn, so ours must look like its own.
    for (const message of decision.messages) requireShape(Array.isArray(message.content) && message.source, 'message', message)
    // A message of ours in an empty first step would start a turn that nobody asked for.
    if (step === 1 && !decision.messages.length && !isRetry) return decision
    return { ...decision, messages: [...decision.messages, ownMessage(tail.splice(0).join('\n'))] }
  })

  // Still inside the turn, so that the person cannot type into a session that is being handed over.
  guard.listen('agent/turn-stopping', 'compaction', async ({ agent, signal }) => {
    if (!stateOf(agent.session).needsFinishing || agent.inbox?.hasPending) return
    const finishing = engine.call('finishing', { session: describe(ctx, agent.session) })
    await within(unlessAborted(finishing, signal), FINISH_WAIT_MS)
  })
}
