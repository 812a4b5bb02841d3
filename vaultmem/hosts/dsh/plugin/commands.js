// The `/vault` command, passed straight to the engine.
import { inPlainWords, unlessAborted } from './engine.js'
import { checkPast } from './guests.js'
import { contract } from './installed.js'
import { describe } from './sessions.js'
import { say } from './wording.js'

/** @param {any} ctx @param {import('./engine.js').Engine} engine @param {import('./notices.js').Notices} notices */
export function serveCommand(ctx, engine, notices) {
  engine.instructions.notify = ({ id, text }) => notices.show(ctx.agents.get(id), text)

  ctx.commands.register({
    name: 'vault',
    description: say('description'),
    input: { hint: contract.verbs.join(' | ') },
    async handler({ agent, rawInput, signal }) {
      const notice = notices.take(agent, rawInput)
      if (notice) return { kind: 'success', text: notice }
      try {
        await checkPast(ctx, agent.session)
        const asked = engine.call('command', { session: describe(ctx, agent.session), line: rawInput })
        return { kind: 'success', text: await unlessAborted(asked, signal) }
      } catch (error) {
        return { kind: 'error', text: inPlainWords(error) }
      }
    },
  })
}
