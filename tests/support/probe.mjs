// A test-only plugin. It gives the tests what the SDK's protocol lacks: commands, web sessions, stored logs.
import { randomUUID } from 'node:crypto'
import { renameSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { json } from 'node:stream/consumers'
import { breakSeam } from './faults.mjs'
import { changes } from './later.mjs'
import { undoAll } from './seams.mjs'

export const inject = ['agents', 'commands', 'sessionQuery', 'tools']

export function apply(ctx) {
  const signal = new AbortController().signal
  const agentOf = id => ctx.agents.get(id)
  const controller = () => ctx.get('sessionController')
  async function eventsOf(id) {
    const observed = await ctx.sessionQuery.observeSession(id, { projectionMode: 'none' })
    const events = [...observed.events]
    observed[Symbol.dispose]()
    return events
  }

  const operations = {
    pid: () => process.pid,
    command: async ({ session, line }) => (await ctx.commands.execute(agentOf(session), line, [], signal))?.result,
    log: ({ session }) => ctx.sessionQuery.readSession(session),
    sessions: async () => (await ctx.sessionQuery.listSessions()).map(record => record.header),
    idle: ({ session }) => agentOf(session).whenIdle(),
    move: ({ session, directory }) => ctx.get('workingDirectory').set(agentOf(session), directory),
    /** One turn from a message with any source. */
    async send({ session, text, source }) {
      const content = text ? [{ type: 'text', text }] : []
      agentOf(session).followup({ id: randomUUID(), role: 'user', content, source })
      await agentOf(session).whenIdle()
    },
    simulate: ({ change, ...options }) => changes[change](ctx, options),
    break: ({ seam, how }) => breakSeam(ctx, seam, how),
    mend: undoAll,
    async reload() {
      const entry = [...ctx.get('loader').entries()].find(each => each.options.id === 'vaultmem')
      await entry.fiber.restart()
    },
    // The rest needs the web profile.
    async create({ cwd, preset }) {
      const workspace = await ctx.get('workspaceRegistry').create(cwd)
      return (await controller().create({ workspaceId: workspace.id, agentPreset: preset })).sessionId
    },
    async say({ session, text }) {
      const before = (await eventsOf(session)).length
      const content = [{ type: 'text', text }]
      await controller().prompt({ requestId: randomUUID(), sessionId: session, mode: 'queue', content }, signal)
      await agentOf(session).whenIdle()
      return (await eventsOf(session)).slice(before)
    },
    createOutsideWorkspaces: async ({ cwd }) => (await controller().create({ cwd })).sessionId,
    /** Makes one of the host's methods throw, once. */
    failOnce({ service, method, reason }) {
      const target = ctx.get(service)
      const original = target[method]
      target[method] = () => {
        target[method] = original
        throw new Error(reason)
      }
    },
    fork: async ({ session }) => (await controller().fork({ sessionId: session })).sessionId,
    workspaces: () => ctx.get('workspaceRegistry').list().map(workspace => workspace.sessionIds),
  }

  // `bash` refuses to run without a sandbox, so long results come from a tool of our own.
  ctx.tools.register({
    name: 'emit',
    description: 'Returns its text, with filler on both sides.',
    parameters: { type: 'object', properties: { text: { type: 'string' }, filler: { type: 'number' } } },
    output: { schema: { type: 'string' }, render: (_arguments, text) => [{ type: 'text', text }] },
    execute: async ({ text, filler = 0 }) => {
      const padding = 'routine log line\n'.repeat(filler)
      return padding + Buffer.from(text, 'base64').toString() + (filler ? `\n${padding}` : '')
    },
  })

  const key = randomUUID()
  const server = createServer(async (request, response) => {
    if (request.headers['x-probe-key'] !== key) return response.writeHead(403).end()
    try {
      response.end(JSON.stringify({ value: await operations[request.url.slice(1)](await json(request)) }))
    } catch (error) {
      response.end(JSON.stringify({ error: String(error?.stack ?? error) }))
    }
  })
  ctx.effect(() => {
    server.listen(0, '127.0.0.1', () => {
      const file = process.env.PROBE_FILE
      writeFileSync(`${file}.tmp`, JSON.stringify({ port: server.address().port, key }), { mode: 0o600 })
      renameSync(`${file}.tmp`, file)
    })
    return () => {
      server.close()
      server.closeAllConnections()
    }
  })
}
