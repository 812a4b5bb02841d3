// The shim forwards events and carries out instructions. Every decision is made in Python.
// It imports nothing from the host, whose packages cannot be resolved from every kind of install.
import { writeFile } from 'node:fs/promises'
import { serveCommand } from './commands.js'
import { serveCompaction } from './compaction.js'
import { Engine } from './engine.js'
import { Guard } from './guard.js'
import { watchForGuests } from './guests.js'
import { serveHandover } from './handover.js'
import { binding, loadBinding, packageRoot } from './installed.js'
import { serveModel } from './model.js'
import { Notices } from './notices.js'
import { servePrompt } from './prompt.js'
import { serveRoutes } from './routes.js'
import { followSessions } from './sessions.js'
import { Setup } from './setup.js'
import { followSteps } from './steps.js'
import { serveTools } from './tools.js'
import { checkTurns } from './turns.js'
import { say } from './wording.js'

export const name = 'vaultmem'
export const inject = ['agents', 'commands', 'llm', 'systemPrompt', 'tools']

const ACTIVE = 2 // a state of the host's loader

/** @param {any} ctx The host's plugin context. */
export function apply(ctx) {
  const profile = ctx.get('profileContext')
  const engine = new Engine()
  loadBinding(profile?.dir)

  // Until it is set up there are no tools and no prompt, so chats are as they were.
  const removeCommand = binding ? null : ctx.commands.register({
    name: 'vault',
    description: say('description'),
    handler: () => ({ kind: 'success', text: say('notSetUp') }),
  })
  function onBound() {
    removeCommand()
    serve(ctx, engine)
  }
  if (packageRoot) new Setup(profile, engine, onBound).serve(ctx)
  if (binding) serve(ctx, engine)
}

/** @param {any} ctx @param {Engine} engine */
function serve(ctx, engine) {
  const notices = new Notices(ctx)
  const guard = new Guard(ctx, notices)
  guard.attempt('command', () => serveCommand(ctx, engine, notices))
  guard.attempt('tools', () => serveTools(ctx, engine))
  watchForGuests(guard)
  const handOverUnread = followSessions(ctx, engine, guard)
  followSteps(ctx, guard)
  serveModel(ctx, engine)
  serveCompaction(ctx, engine, guard)
  serveHandover(ctx, engine)
  serveRoutes(ctx, engine, guard)
  servePrompt(ctx, engine, guard, notices)
  checkTurns(ctx, guard)

  engine.instructions.listPlugins = () =>
    [...(ctx.get('loader')?.entries() ?? [])]
      .filter(entry => !entry.disabled && entry.fiber?.state === ACTIVE)
      .map(entry => String(entry.options.name))

  ctx.effect(() => {
    writeFile(binding.loaded, '').catch(() => {}) // for `vaultmem doctor`
    engine.warmUp()
    return () => {
      guard.attempt('recording', handOverUnread)
      return engine.stop()
    }
  })
}
