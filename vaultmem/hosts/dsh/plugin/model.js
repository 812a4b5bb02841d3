// Background calls through the host's model.

/** @param {any} ctx @param {import('./engine.js').Engine} engine */
export function serveModel(ctx, engine) {
  engine.instructions.describeModel = async ({ provider, model }) => {
    const fallback = ctx.get('agentDefaultModel')?.currentSelection() ?? {}
    const route = { provider: provider || fallback.provider, model: model || fallback.model }
    const info = await ctx.llm.resolveModelInfo(route.provider, route.model)
    return { ...route, efforts: info.reasoning?.efforts.map(effort => effort.id) ?? [] }
  }

  // A failure comes as the last chunk, not as an exception.
  engine.instructions.askModel = async ({ text, timeoutMs, ...options }) => {
    const signal = AbortSignal.timeout(timeoutMs)
    const messages = [{ role: 'user', content: [{ type: 'text', text }] }]
    const reply = { text: '', reasoningCharacters: 0, usage: {}, reason: { kind: 'aborted' } }
    try {
      for await (const chunk of ctx.llm.stream({ ...options, messages, signal, purpose: 'vaultmem' })) {
        if (chunk.type === 'text-delta') reply.text += chunk.text
        else if (chunk.type === 'reasoning-delta') reply.reasoningCharacters += chunk.text.length
        else if (chunk.type === 'usage') reply.usage = chunk.usage
        else if (chunk.type === 'finish') reply.reason = chunk.reason
      }
    } catch (error) {
      if (!signal.aborted) throw error
    }
    return { ...reply, reasoned: reply.reasoningCharacters > 0, timedOut: signal.aborted }
  }
}
