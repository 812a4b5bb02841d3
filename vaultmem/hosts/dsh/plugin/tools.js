// The model's tools: passing each call to the engine, and offering a session only those that it can use.
import { START_WAIT_MS, unlessAborted, within } from './engine.js'
import { checkPast } from './guests.js'
import { contract } from './installed.js'
import { describe } from './sessions.js'

const TOOL_WAIT_MS = 180_000
const OUR_TOOLS = contract.tools.map(tool => tool.name)

/** @param {any} ctx @param {import('./engine.js').Engine} engine */
export function serveTools(ctx, engine) {
  for (const definition of contract.tools) {
    ctx.tools.register({
      ...definition,
      output: { schema: { type: 'string' }, render: (_arguments, text) => [{ type: 'text', text }] },
      async execute(given, { agent, signal }) {
        await checkPast(ctx, agent.session)
        const request = { session: describe(ctx, agent.session), name: definition.name, arguments: given }
        return within(unlessAborted(engine.call('tool', request), signal), TOOL_WAIT_MS)
      },
    })
  }
}

/**
 * Hides the tools that are switched off. One that stays on offer does no harm, since the engine refuses the call.
 * Where the prompt's assembly lists the tools, they are taken out of it. Elsewhere the agent is restricted.
 */
export class ToolOffer {
  #guard
  /** Undefined until an assembly has been seen. @type {boolean | undefined} */
  #assemblyListsTools
  /** @type {WeakMap<object, {names: string, lift?: () => void}>} */
  #restrictions = new WeakMap()

  /** @param {any} ctx @param {import('./engine.js').Engine} engine @param {import('./guard.js').Guard} guard */
  constructor(ctx, engine, guard) {
    this.#guard = guard
    // A restriction counts from the next step on, so the first must be made before the first step.
    guard.listen('agent/created', 'hiding', async ({ agent }) => {
      if (this.#assemblyListsTools === undefined) await within(ctx.systemPrompt.assemble({}), START_WAIT_MS)
      if (this.#assemblyListsTools !== false) return
      const offered = await within(engine.call('tools', { session: describe(ctx, agent.session) }), START_WAIT_MS)
      this.#restrict(agent, withheldFrom(offered))
    })
  }

  /** Takes note of what an assembly holds in our hook. Outside the hook, it has tools on every host. @param {any} assembly */
  notice(assembly) {
    this.#assemblyListsTools = Array.isArray(assembly.tools)
  }

  /** Gives the assembly with only these of our tools on offer. @param {any} assembly @param {any} agent @param {string[]} offered */
  limit(assembly, agent, offered) {
    const withheld = withheldFrom(offered)
    if (Array.isArray(assembly.tools)) {
      return { ...assembly, tools: assembly.tools.filter(tool => !withheld.includes(tool.name)) }
    }
    this.#guard.attempt('hiding', () => this.#restrict(agent, withheld), agent)
    return assembly
  }

  /** @param {any} agent @param {string[]} deny */
  #restrict(agent, deny) {
    const earlier = this.#restrictions.get(agent)
    const names = deny.join()
    if (names === earlier?.names) return
    const lift = deny.length ? agent.ctx.tools.restrict({ deny }) : undefined
    this.#restrictions.set(agent, { names, lift })
    earlier?.lift?.()
  }
}

/** @param {string[]} offered */
const withheldFrom = offered => OUR_TOOLS.filter(name => !offered.includes(name))
