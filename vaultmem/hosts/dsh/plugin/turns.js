// Noticing, when a turn ends, that a hook which every turn has was not called. A missing hook throws nothing.
import { say } from './wording.js'

const HOOKS_OF_A_TURN = [
  'system-prompt/assemble',
  'agent/inbox/claimed',
  'agent/pre-step',
  'llm/stream',
  'agent/turn-stopping',
]

/** @param {any} ctx @param {import('./guard.js').Guard} guard */
export function checkTurns(ctx, guard) {
  /** We may have been loaded in mid-turn, and then a hook can have passed without us. @type {WeakSet<object>} */
  const sawTurnStart = new WeakSet()
  /** @type {WeakSet<object>} */
  const sawStepEnd = new WeakSet()

  guard.listen('session/event', 'recording', (session, { type, data }) => {
    if (type === 'turn/start') sawTurnStart.add(session)
    if (type === 'step/end') sawStepEnd.add(session)
    if (type !== 'turn/end') return
    const agent = ctx.agents.get(session.id)
    // A subagent may be another program, which has none of these hooks.
    if (!agent || session.header.origin === 'subagent') return
    guard.reportGeneralLosses(agent)
    const isWholeTurn = sawTurnStart.has(session) && sawStepEnd.has(session) && data.reason?.kind === 'completed'
    if (isWholeTurn) guard.reportUncalled(agent, HOOKS_OF_A_TURN)
  })

  // The events cannot tell of their own absence.
  guard.listen('agent/turn-stopping', 'compaction', ({ agent }) => {
    if (sawStepEnd.has(agent.session)) return
    guard.report('recording', say('notCalled'), agent, 'session/event')
    guard.reportGeneralLosses(agent)
  })
}
