// Test-only: making today's runtime behave towards vaultmem as the upgrade guides of later versions describe.
import { onAgent, replaceMember, rewriteEvents, serviceOf, wrapListeners } from './seams.mjs'

const text = words => ({ type: 'text', text: words })

/** Makes a system message that holds one section, as a later host logs it. */
const sectionUpdate = (name, words) => ({
  role: 'system',
  content: [text(`The following replaces the earlier instructions from ${name}.`), text(words.trim())],
  source: { kind: 'system-prompt', sections: [{ name, state: 'active', contentIndex: 1, noticeIndex: [0] }] },
})

function asTaskFromParent(message, header) {
  if (header.origin !== 'subagent' || message.source.kind !== 'user') return message
  return {
    ...message,
    content: [text('Agent main sent a message: '), ...message.content],
    source: { kind: 'agent-message', form: 'relay', senderSessionId: header.parentSession },
  }
}

export const changes = {
  'no tools in the assembly'(ctx) {
    wrapListeners(ctx, 'system-prompt/assemble', listener => async (assembly, context, next) => {
      const { tools, ...rest } = await next()
      return { ...(await listener(assembly, context, async () => rest)), tools }
    })
  },

  /** `committed` is our section as a resumed session has it. It stays in force until an assembly gives another. */
  'section updates'(ctx, { committed = '' }) {
    wrapListeners(ctx, 'system-prompt/assemble', listener => async (...given) => {
      const assembly = await listener(...given)
      const context = given[1]
      const isForAStep = context.agent && !Object.getOwnPropertySymbols(context).length
      if (!isForAStep) return assembly
      const others = assembly.sections.filter(section => section.name !== 'vaultmem')
      committed = assembly.sections.find(section => section.name === 'vaultmem')?.text ?? committed
      return { ...assembly, sections: [...others, { name: 'vaultmem', text: committed, interpolate: false }] }
    })
    wrapListeners(ctx, 'llm/stream', listener => (options, next) => {
      const talk = options.messages.filter(message => message.role !== 'system')
      const messages = [sectionUpdate('vaultmem', committed), ...talk, sectionUpdate('plan-mode', 'Plan mode is off.')]
      return listener({ ...options, messages }, next)
    })
  },

  'another event for a move'(ctx, { type }) {
    rewriteEvents(ctx, event => (event.type === 'working-directory/change' ? { ...event, type } : event))
  },

  'a failure code'(ctx, { code }) {
    async function* failing() {
      yield { type: 'finish', reason: { kind: 'error', failure: { code, message: 'No.' } } }
    }
    ctx.on('llm/stream', (options, next) => (options.purpose === 'vaultmem' ? failing() : next()), { prepend: true })
  },

  'usage that is no JSON'(ctx) {
    async function* counting() {
      yield { type: 'usage', usage: { inputTokens: 5n } }
    }
    ctx.on('llm/stream', (options, next) => (options.purpose === 'vaultmem' ? counting() : next()), { prepend: true })
  },

  'no directory service'(ctx) {
    replaceMember(serviceOf(ctx, 'workingDirectory'), 'get', () => () => undefined)
  },

  'a log that never comes'(ctx) {
    replaceMember(serviceOf(ctx, 'sessionQuery'), 'observeSession', () => () => new Promise(() => {}))
  },

  'tasks as agent messages'(ctx) {
    rewriteEvents(ctx, (event, header) =>
      event.type === 'user/message' ? { ...event, data: asTaskFromParent(event.data, header) } : event,
    )
    wrapListeners(ctx, 'agent/inbox/claimed', listener => ({ agent, message }) =>
      listener({ agent, message: asTaskFromParent(message, agent.session.header) }),
    )
  },

  'side chats'(ctx) {
    onAgent(ctx, agent => replaceMember(agent.session, 'header', header => ({ ...header, origin: 'side' })))
  },

  'retries with no message'(ctx) {
    wrapListeners(ctx, 'agent/pre-step', listener => async (step, next) => {
      const decision = await next()
      if (!decision.messages.some(message => message.source.kind === 'retry')) return listener(step, async () => decision)
      const changed = await listener(step, async () => ({ ...decision, messages: [] }))
      return { ...changed, messages: [...decision.messages, ...changed.messages] }
    })
  },
}
