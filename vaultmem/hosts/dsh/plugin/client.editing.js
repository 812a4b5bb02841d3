// What a memory's editors share: the typed value, and the stored one that it was made from.
window.__ModuleLoader__.load({
  id: 'dsh-vaultmem',
  chunk: 'client.editing.js',
  async factory(require) {
    const { createElement: h } = require('react')
    const { drafts, NewValue, useDraft } = await require.async('./client.parts.js')

    /** The fields of a memory that each editor replaces. */
    const FIELDS = { correct: ['text'], keywords: ['keywords'], about: ['about'], time: ['date', 'repeat', 'lunar', 'until'] }
    const EDITORS = Object.keys(FIELDS)
    const draftKey = (id, action) => `${action} ${id}`
    const fieldsOf = (memory, action) => Object.fromEntries(FIELDS[action].map(name => [name, memory[name] ?? null]))

    /** Give what an editor would replace, in words. @param {any} memory @param {string} action @returns {string} */
    function inWords(memory, action) {
      if (action === 'correct') return memory.text
      return action === 'time' ? memory.labels.time : memory[action].join(', ')
    }

    /** Name the editor that has a draft, if any. What was typed for an earlier version passes to this one. */
    function editorWithDraft(memory) {
      for (const id of memory.earlier ?? []) {
        for (const action of EDITORS.filter(each => drafts.has(draftKey(id, each)))) {
          drafts.set(draftKey(memory.id, action), drafts.get(draftKey(id, action)))
          drafts.delete(draftKey(id, action))
        }
      }
      return EDITORS.find(action => drafts.has(draftKey(memory.id, action)))
    }

    const dropDrafts = memory => EDITORS.forEach(action => drafts.delete(draftKey(memory.id, action)))

    /**
     * Keep what is typed in an editor. `typed` is undefined until then, so that the editor follows the vault.
     * @param {{memory: any, action: string, bodyOf: (typed: any) => object,
     *   revise: (action: string, body: object) => Promise<any>, close: () => void}} props
     */
    function useEditing({ memory, action, bodyOf, revise, close }) {
      const key = draftKey(memory.id, action)
      const [draft, setDraft] = useDraft(key)
      const stored = fieldsOf(memory, action)
      const was = draft?.was ?? stored
      function finish() {
        setDraft(null)
        close()
      }
      async function saveOver(replaced) {
        const answer = await revise(action, { ...bodyOf(draft.typed), was: replaced })
        if (answer && !answer.error) finish()
      }
      const isOutdated = JSON.stringify(was) !== JSON.stringify(stored)
      const choice = { text: inWords(memory, action), keepMine: () => saveOver(stored), keepTheirs: finish }
      return {
        typed: draft?.typed,
        type: typed => setDraft({ typed, was }),
        save: () => draft && saveOver(was),
        finish,
        warning: h('div', { 'aria-live': 'polite' }, isOutdated && h(NewValue, choice)),
      }
    }

    return { dropDrafts, editorWithDraft, fieldsOf, inWords, useEditing }
  },
})
