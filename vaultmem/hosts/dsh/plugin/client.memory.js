// One memory in a list, with all that can be done to it.
window.__ModuleLoader__.load({
  id: 'dsh-vaultmem',
  chunk: 'client.memory.js',
  async factory(require) {
    const { createElement: h, useEffect, useId, useRef, useState } = require('react')
    const { fill, Hint, isKey, Problem, useInView, usePage } = await require.async('./client.parts.js')
    const { dropDrafts, editorWithDraft, inWords, useEditing } = await require.async('./client.editing.js')
    const { outcomeOfUndo } = await require.async('./client.outcome.js')
    const { Forgetting } = await require.async('./client.forgetting.js')
    const { TimeForm } = await require.async('./client.time.js')

    const TEXT_EDITORS = ['correct', 'keywords', 'about']

    /**
     * For a memory's text, its keywords or its subjects.
     * @param {{memory: any, action: string, revise: (action: string, body: object) => Promise<any>,
     *   close: () => void}} props
     */
    function Editor({ memory, action, revise, close }) {
      const { words } = usePage()
      const id = useId()
      const bodyOf = text => ({ text })
      const { typed, type, save, finish, warning } = useEditing({ memory, action, bodyOf, revise, close })
      const stored = inWords(memory, action)
      const text = typed ?? stored
      const isChanged = text.trim() !== stored
      const saveText = () => isChanged && save()
      function onKeyDown(event) {
        if (!isKey(event, 'Enter') || event.shiftKey) return
        event.preventDefault()
        saveText()
      }
      useEffect(() => document.getElementById(id).setSelectionRange(text.length, text.length), [])
      const onChange = event => type(event.target.value)
      return h('div', { className: 'vm-inset vm-tight' },
        h('label', { htmlFor: id }, words[action].label),
        h('textarea', { id, value: text, autoFocus: true, onChange, onKeyDown }),
        h(Hint, null, words[action].hint),
        warning,
        h('div', { className: 'vm-line' },
          h('button', { onClick: saveText, disabled: !isChanged }, words.save),
          h('button', { onClick: finish }, words.cancel)))
    }

    /** @param {{memory: any, revise: (action: string, body: object) => Promise<any>, close: () => void}} props */
    function Importance({ memory, revise, close }) {
      const { words } = usePage()
      async function choose(level) {
        const answer = await revise('importance', { text: level }, level)
        if (answer && !answer.error) close()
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

    /**
     * Say what an action did to a memory, and what it replaced.
     * @param {any} words @param {any} memory As it was. @param {string} outcome A key of `words.outcomes`.
     * @param {{action: string, text?: string}} asked
     */
    function wordingOf(words, memory, outcome, { action, text }) {
      const done = fill(words.outcomes[outcome], { text: action === 'correct' ? text : memory.text })
      if (action === 'unshare' && memory.sources.length > 0) return fill(words.still_said, { outcome: done })
      let before = ''
      if (action === 'importance') before = memory.labels.importance
      else if (action === 'time' || TEXT_EDITORS.includes(action)) before = inWords(memory, action)
      else if (action === 'reopen' && memory.until) before = memory.labels.time
      else if (action === 'close' && memory.pinned) before = words.pinned
      return before ? fill(words.it_was, { outcome: done, text: before }) : done
    }

    /** @param {{memory: any, when?: string, change?: number, children?: any}} props `change` can be undone. */
    function Memory({ memory, when, change, children }) {
      const { api, words, report } = usePage()
      const textId = useId()
      const actions = useRef(null)
      const isBusy = useRef(false)
      const [opened, setOpened] = useState(() => editorWithDraft(memory))
      const [problem, setProblem] = useState('')
      const row = useInView(problem)

      /** Gives the answer, or null for a second press while the first is under way. */
      async function post(route, body, outcomeOf) {
        if (isBusy.current) return null
        isBusy.current = true
        const answer = await api(route, { body: { id: memory.id, ...body } })
        isBusy.current = false
        setProblem(answer.error)
        const isPrivate = memory.scope === 'companion' || body.action === 'unshare'
        if (!answer.error) report(answer.change ? { ...outcomeOf(answer), isPrivate } : { text: words.nothing_changed })
        else if (answer.now) report()
        return answer
      }
      function revise(action, body = {}, outcome = action) {
        const asked = { action, ...body }
        const text = wordingOf(words, memory, outcome, asked)
        return post('revise', asked, answer => ({ text, undo: { change: answer.change } }))
      }
      const undo = () => post('undo', { change }, answer => outcomeOfUndo(words, answer, { text: `${when} · ${memory.text}` }))

      function close() {
        const opener = actions.current?.querySelector('[aria-expanded=true]') ?? actions.current?.querySelector('button')
        opener?.focus()
        setOpened(undefined)
        setProblem('')
      }
      function onKeyDown(event) {
        if (!opened || !isKey(event, 'Escape')) return
        event.stopPropagation() // or DSH would close the whole dialog
        event.preventDefault()
        close()
      }
      const button = (name, onClick, more) =>
        h('button', { className: 'vm-quiet', 'aria-describedby': textId, onClick, ...more }, words.actions[name])
      const toggle = name =>
        button(name, () => setOpened(opened === name ? undefined : name), { 'aria-expanded': opened === name })

      const pinning = memory.pinned ? 'unpin' : 'pin'
      const sharing = memory.scope === 'companion' ? 'share' : 'unshare'
      const closing = ['open', 'promise'].includes(memory.kind) ? 'close' : 'retire'
      const isBelieved = !['superseded', 'done'].includes(memory.status)
      return h('li', { className: 'vm-row vm-tight vm-memory', ref: row, onKeyDown },
        h('p', { id: textId, className: 'vm-text' }, memory.text),
        children,
        h(Facts, { memory, when }),
        h('div', { className: 'vm-line vm-actions', ref: actions },
          change && button('undo', undo),
          memory.status !== 'superseded' && toggle('correct'),
          memory.status !== 'superseded' && button(pinning, () => revise(pinning)),
          isBelieved && button(closing, () => revise('close', {}, closing)),
          ['done', 'dormant'].includes(memory.status) && button('reopen', () => revise('reopen')),
          isBelieved && toggle('importance'),
          memory.status !== 'superseded' && toggle('about'),
          isBelieved && toggle('time'),
          isBelieved && toggle('keywords'),
          isBelieved && button(sharing, () => revise(sharing)),
          toggle('forget'),
          h('a', { className: 'vm-quiet', href: memory.uri, 'aria-describedby': textId }, words.open)),
        TEXT_EDITORS.includes(opened) && h(Editor, { key: opened, memory, action: opened, revise, close }),
        opened === 'importance' && h(Importance, { memory, revise, close }),
        opened === 'time' && h(TimeForm, { memory, revise, close }),
        opened === 'forget' && h(Forgetting, { memory, close, dropDrafts: () => dropDrafts(memory) }),
        h(Problem, { text: problem }))
    }

    return { Memory }
  },
})
