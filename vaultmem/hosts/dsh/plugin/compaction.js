// Measuring, pruning and compacting on the engine's word, and letting it answer a request for a summary.
import { Timeout, unlessAborted, within } from './engine.js'
import { describe, pressureOf } from './sessions.js'

const SUMMARY_WAIT_MS = 10_000
const RELIEF_WAIT_MS = 10_000

/**
 * The turns that are waiting for the engine to compact them.
 * @type {Map<string, {signal: AbortSignal, compacting?: Promise<unknown>}>}
 */
const waitingTurns = new Map()

/**
 * Hold a turn while the engine prunes or compacts. Only the time that the host's compactor takes is unlimited.
 * @param {any} ctx
 * @param {import('./engine.js').Engine} engine
 * @param {any} agent
 * @param {AbortSignal} signal
 */
export async function awaitCompaction(ctx, engine, agent, signal) {
  const turn = { signal }
  waitingTurns.set(agent.id, turn)
  try {
    await within(unlessAborted(engine.call('relieve', { session: describe(ctx, agent.session) }), signal), RELIEF_WAIT_MS)
  } catch (error) {
    if (!(error instanceof Timeout)) throw error
  } finally {
    waitingTurns.delete(agent.id)
    await turn.compacting?.catch(() => {})
  }
}

/** @param {any} ctx @param {string} id */
export function agentOf(ctx, id) {
  const agent = ctx.agents.get(id)
  if (!agent) throw new Error('the session is not open')
  return agent
}

/** @param {any} ctx @param {import('./engine.js').Engine} engine @param {import('./guard.js').Guard} guard */
export function serveCompaction(ctx, engine, guard) {
  /** In the web profile these services live inside each preset. @param {any} agent @param {string} name */
  const serviceOf = (agent, name) => ctx.get('agentPresets')?.serviceFor(agent, name) ?? ctx.get(name)

  /** Pruning outside a turn leaves a log that can never be read again. @param {string} id */
  function waitingTurn(id) {
    const turn = waitingTurns.get(id)
    if (!turn || turn.signal.aborted) throw new Error('the turn has gone on')
    return turn
  }

  engine.instructions.measure = ({ id }) => {
    const agent = agentOf(ctx, id)
    const nodes = ctx.get('tokenMeter')?.measure(agent.session).nodes ?? []
    return {
      ...pressureOf(ctx, agent.session),
      positions: nodes.slice(1).map(node => [node.seq, Math.round(node.tokens)]), // the first is the system prompt
      can_compact: !!serviceOf(agent, 'compaction')?.compactRegion,
    }
  }
  engine.instructions.prune = ({ id }) => {
    const agent = agentOf(ctx, id)
    waitingTurn(id)
    serviceOf(agent, 'toolResultPruner')?.pruneSession(agent.session)
  }
  engine.instructions.compact = async ({ id, first, last }) => {
    const agent = agentOf(ctx, id)
    const turn = waitingTurn(id)
    turn.compacting = serviceOf(agent, 'compaction').compactRegion(first, last, agent, turn.signal)
    await turn.compacting
  }

  /** @param {any} session @param {any} options @returns {Promise<string | null>} */
  async function summaryFor(session, options) {
    // DSH states the system prompt and the tools on offer again by itself. The last message is the request.
    const isConversation = message => message.role !== 'system' && message.source?.kind !== 'tool-registry'
    const span = options.messages.slice(0, -1).filter(isConversation)
    const tokens = span.reduce((sum, message) => sum + ctx.get('tokenMeter').estimateMessage(message), 0)
    const request = { session: describe(ctx, session), ids: span.map(message => message.id ?? null), tokens }
    return within(engine.call('summarise', request), SUMMARY_WAIT_MS)
  }

  /** @param {any} agent @param {any} options @param {() => AsyncIterable<any>} next */
  async function* summarise(agent, options, next) {
    const text = await summaryFor(agent.session, options).catch(error => guard.report('compaction', error, agent))
    if (!text) return yield* next()
    yield { type: 'block-start', index: 0, blockType: 'text' }
    yield { type: 'text-delta', index: 0, text }
    yield { type: 'block-end', index: 0, block: { type: 'text', text } }
    yield { type: 'finish', reason: { kind: 'stop' } }
  }

  guard.intercept('llm/stream', 'compaction', (options, next) => {
    const agent = options.purpose === 'compaction' && ctx.agents.get(options.sessionId)
    return agent ? summarise(agent, options, next) : undefined
  })
}
