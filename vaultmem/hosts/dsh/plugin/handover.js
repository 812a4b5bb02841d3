// The steps of opening a session to take over from another. The engine orders them and reports each failure.
import { randomUUID } from 'node:crypto'
import { agentOf } from './compaction.js'
import { ownMessage } from './prompt.js'

/** @param {any} agent */
function modelOf(agent) {
  const { provider, model, reasoningEffort } = agent.session.requestHeader()?.config ?? agent.options
  return { provider, model, ...(reasoningEffort ? { reasoningEffort } : {}) }
}

/** @param {any} ctx @param {import('./engine.js').Engine} engine */
export function serveHandover(ctx, engine) {
  const controller = () => ctx.get('sessionController')

  Object.assign(engine.instructions, {
    async createSession({ like }) {
      const old = agentOf(ctx, like)
      const { cwd } = old.session.header
      if (controller()) {
        const workspace = ctx.get('workspaceRegistry')?.list().find(each => each.sessionIds.includes(like))
        const agentPreset = ctx.get('agentPresets')?.composedPreset(old.ctx)
        const place = workspace ? { workspaceId: workspace.id } : { cwd }
        return { id: (await controller().create({ ...place, agentPreset })).sessionId, lacksWorkspace: !workspace }
      }
      if (!ctx.agents.create) return null
      const sessionId = `session-${randomUUID()}`
      await ctx.agents.create({ sessionId, meta: { cwd }, agentOptions: modelOf(old) })
      return { id: sessionId, lacksWorkspace: false }
    },

    // A new session starts with the default permissions, which may be wider than the old one's.
    setPermissions({ id, like, preset }) {
      const permissions = ctx.get('permissionPresets')
      if (!permissions) throw new Error('this profile has no permission presets')
      permissions.set(agentOf(ctx, id).session, preset ?? permissions.current(agentOf(ctx, like).session))
    },

    async copyDirectory({ id, like }) {
      const directories = ctx.get('workingDirectory')
      const [successor, current] = [agentOf(ctx, id), directories?.get(agentOf(ctx, like).session)]
      if (current && current !== directories.get(successor.session)) await directories.set(successor, current)
    },

    async copyModel({ id, like }) {
      const defaults = ctx.get('agentDefaultModel')
      if (!controller() || !defaults) return
      const [usual, wanted] = [defaults.currentSelection(), modelOf(agentOf(ctx, like))]
      if (Object.keys(usual).every(key => usual[key] === wanted[key])) return
      await controller().selectModel({ sessionId: id, ...wanted })
      await defaults.saveSelection(usual) // selecting a model also makes it the person's default
    },

    async setTitle({ id, title }) {
      if (controller()) await controller().rename({ sessionId: id, title })
      else ctx.get('sessionTitle')?.rename(agentOf(ctx, id).session, title)
    },

    deliver: ({ id, text, kind }) => void agentOf(ctx, id).followup(ownMessage(text, kind)),
    stop: ({ id }) => void ctx.agents.get(id)?.cancel({ kind: 'hook', reason: 'continued in a new session' }),
  })
}
