// One memory in a list, with all that can be done to it.
window.__ModuleLoader__.load({
  id: 'dsh-vaultmem',
  chunk: 'client.memory.js',
  async factory(require) {
    const { createElement: h, useEffect, useId, useRef, useState } = require('react')
    const { drafts, fill, Hint, isKey, Problem, useDraft, usePage } = await require.async('./client.parts.js')
    const { Forgetting } = await require.async('./client.forgetting.js')
    const { TimeForm } = await require.async('./client.time.js')

    const EDITORS = ['correct', 'keywords', 'about']
    const draftKey = (memory, action) => `${action} ${memory.id}`

    /**
     * For a memory's text, its keywords or its subjects.
     * @param {{memory: any, action: string, revise: (action: string, text: string) => Promise<boolean>,
     *   close: () => void}} props
     */
    function Editor({ memory, action, revise, close }) {
      const { words } = usePage()
      const id = useId()
      const [draft, setDraft] = useDraft(draftKey(memory, action))
      const stored = action === 'correct' ? memory.text : memory[action].join(', ')
      const text = draft ?? stored
      const isChanged = text.trim() !== stored
      function finish() {
        setDraft(null)
        close()
      }
      async function save() {
        if (!isChanged) return
        const isDone = await revise(action, text)
        if (isDone) finish()
      }
      function onKeyDown(event) {
        if (!isKey(event, 'Enter') || event.shiftKey) return
        event.preventDefault()
        save()
      }
      useEffect(() => document.getElementById(id).setSelectionRange(text.length, text.length), [])
      const onChange = event => setDraft(event.target.value)
      return h('div', { className: 'vm-inset vm-tight' },
        h('label', { htmlFor: id }, words[action].label),
        h('textarea', { id, value: text, autoFocus: true, onChange, onKeyDown }),
        h(Hint, null, words[action].hint),
        h('div', { className: 'vm-line' },
          h('button', { onClick: save, disabled: !isChanged }, words.save),
          h('button', { onClick: finish }, words.cancel)))
    }

    /**
     * @param {{memory: any, revise: (action: string, text: string, outcome: string) => Promise<boolean>,
     *   close: () => void}} props
     */
    function Importance({ memory, revise, close }) {
      const { words } = usePage()
      async function choose(level) {
        const isDone = await revise('importance', level, level)
        if (isDone) close()
      }
      const choice = ([level, label]) => {
        const isChosen = level === memory.importance
        return h('div', { key: level, className: 'vm-line' },
          h('button', { onClick: () => choose(level), 'aria-pressed': isChosen, autoFocus: isChosen }, label),
          h(Hint, null, words.importance_hints[level]))
      }
      return h('div', { className: 'vm-inset vm-tight', role: 'group', 'aria-label': words.actions.importance },
        Object.entries(words.importances).map(choice))
    }

    /** @param {{memory: any, when?: string}} props */
    function Facts({ memory: { id, time, status, pinned, about, labels, sources: [source] }, when = time.slice(0, 10) }) {
      const { words } = usePage()
      const state = [pinned && words.pinned, status !== 'active' && labels.status]
      const facts = [...state, labels.importance, labels.kind, labels.time, ...about, labels.scope, when, id]
      return [
        h(Hint, { key: 'facts' }, facts.filter(Boolean).join(' · ')),
        source && h('p', { key: 'source', className: 'vm-hint vm-source' }, `“${source.text}”`),
      ]
    }

    /** @param {{memory: any, when?: string, change?: number, children?: any}} props `change` can be undone. */
    function Memory({ memory, when, change, children }) {
      const { api, words, report } = usePage()
      const textId = useId()
      const opener = useRef(null)
      const isBusy = useRef(false)
      const [opened, setOpened] = useState(() => EDITORS.find(action => drafts.has(draftKey(memory, action))))
      const [problem, setProblem] = useState('')

      /** Returns whether it was done. A second press while the first is under way does nothing. */
      async function post(route, body, outcomeOf) {
        if (isBusy.current) return false
        isBusy.current = true
        const answer = await api(route, { body: { id: memory.id, ...body } })
        isBusy.current = false
        setProblem(answer.error)
        if (!answer.error) report(outcomeOf(answer))
        return !answer.error
      }
      function revise(action, text, outcome = action) {
        const shown = action === 'correct' ? text : memory.text
        const outcomeOf = undo => ({ text: fill(words.outcomes[outcome], { text: shown }), undo })
        return post('revise', { action, text }, outcomeOf)
      }
      function saveTime(time) {
        const outcomeOf = undo => ({ text: fill(words.outcomes.time, { text: memory.text }), undo })
        return post('revise', { action: 'time', time }, outcomeOf)
      }
      const undo = () => post('undo', { change }, () => ({ text: words.outcomes.undo }))

      function close() {
        setOpened(undefined)
        setProblem('')
        opener.current?.focus()
      }
      const dropDrafts = () => EDITORS.forEach(action => drafts.delete(draftKey(memory, action)))
      function onKeyDown(event) {
        if (!opened || !isKey(event, 'Escape')) return
        event.stopPropagation() // or DSH would close the whole dialog
        event.preventDefault()
        close()
      }
      const button = (name, onClick, more) =>
        h('button', { className: 'vm-quiet', 'aria-describedby': textId, onClick, ...more }, words.actions[name])
      const toggle = name => button(name, event => {
        opener.current = event.currentTarget
        setOpened(opened === name ? undefined : name)
      }, { 'aria-expanded': opened === name })

      const pinning = memory.pinned ? 'unpin' : 'pin'
      const sharing = memory.scope === 'companion' ? 'share' : 'unshare'
      const closing = ['open', 'promise'].includes(memory.kind) ? 'close' : 'retire'
      const isBelieved = !['superseded', 'done'].includes(memory.status)
      return h('li', { className: 'vm-row vm-tight vm-memory', onKeyDown },
        h('p', { id: textId, className: 'vm-text' }, memory.text),
        children,
        h(Facts, { memory, when }),
        h('div', { className: 'vm-line vm-actions' },
          change && button('undo', undo),
          memory.status !== 'superseded' && toggle('correct'),
          memory.status !== 'superseded' && button(pinning, () => revise(pinning)),
          isBelieved && button(closing, () => revise('close', '', closing)),
          isBelieved && toggle('importance'),
          memory.status !== 'superseded' && toggle('about'),
          isBelieved && toggle('time'),
          isBelieved && toggle('keywords'),
          isBelieved && button(sharing, () => revise(sharing)),
          toggle('forget'),
          h('a', { className: 'vm-quiet', href: memory.uri, 'aria-describedby': textId }, words.open)),
        EDITORS.includes(opened) && h(Editor, { key: opened, memory, action: opened, revise, close }),
        opened === 'importance' && h(Importance, { memory, revise, close }),
        opened === 'time' && h(TimeForm, { memory, save: saveTime, close }),
        opened === 'forget' && h(Forgetting, { memory, close, dropDrafts }),
        h(Problem, { text: problem }))
    }

    return { Memory }
  },
})
