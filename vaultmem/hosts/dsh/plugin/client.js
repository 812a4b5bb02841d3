// The page in DSH's Settings. A classic script, so there is no build step; the engine supplies fields and wording.
window.__ModuleLoader__.load({
  id: 'dsh-vaultmem',
  factory(require) {
    const { createElement: h, useEffect, useId, useState } = require('react')

    const STATUS_EVERY_MS = 3000
    const TYPING_PAUSE_MS = 250
    const TITLES = { en: 'Memory', zh: '记忆' }

    // Colours come from the host's variables, so light and dark need no code of ours.
    const STYLE = `
      .vm { display: grid; gap: 12px; padding-bottom: 24px; font-size: 14px; line-height: 22px; min-width: 0;
        color: var(--dsw-alias-label-primary); grid-template-columns: minmax(0, 1fr) }
      .vm h2 { margin: 0; font-size: 16px; font-weight: 500 }
      .vm p { margin: 0; overflow-wrap: anywhere }
      .vm a { color: var(--dsw-alias-state-business-primary); text-decoration: none; white-space: nowrap }
      .vm-hint { font-size: 12px; line-height: 18px; color: var(--dsw-alias-label-tertiary) }
      .vm-error { font-size: 12px; line-height: 18px; color: var(--dsw-alias-state-error-primary) }
      .vm-card { border: 1px solid var(--dsw-alias-border-l2); border-radius: 12px; padding: 0 16px }
      .vm-card > summary { padding: 12px 0; font-weight: 500; cursor: pointer; list-style: none; display: flex;
        align-items: center; justify-content: space-between }
      .vm-card > summary::after { content: ''; width: 6px; height: 6px; margin-right: 4px; transform: rotate(45deg);
        border: solid var(--dsw-alias-label-tertiary); border-width: 0 1.5px 1.5px 0 }
      .vm-card[open] > summary::after { transform: rotate(225deg) }
      .vm-panel { display: grid; grid-template-columns: repeat(3, minmax(0, 1fr)); gap: 12px 16px; padding: 14px 16px;
        margin: 0 }
      .vm-panel dd { margin: 0; overflow-wrap: anywhere }
      .vm-wide { grid-column: 1 / -1 }
      .vm-row { display: grid; grid-template-columns: minmax(0, 1fr) auto; gap: 4px 16px; align-items: center;
        padding: 10px 0; border-top: 1px solid var(--dsw-alias-border-l1) }
      .vm-controls { display: flex; gap: 8px; align-items: center; justify-content: flex-end }
      .vm input, .vm textarea, .vm select, .vm button { font: inherit; color: inherit; box-sizing: border-box;
        border: 1px solid var(--dsw-alias-border-l2); border-radius: 8px; padding: 4px 10px; background: transparent }
      .vm option { background: var(--dsw-alias-bg-layer-2) }
      .vm textarea, .vm-wide > input, .vm > input { width: 100%; resize: vertical; display: block }
      .vm-controls > input[type=text] { width: 150px }
      .vm-controls > input[inputmode] { width: 100px; text-align: right }
      .vm ::placeholder { color: var(--dsw-alias-label-caption) }
      .vm :focus-visible { outline: 2px solid var(--dsw-alias-state-business-primary); outline-offset: -1px }
      .vm [aria-invalid=true] { border-color: var(--dsw-alias-state-error-primary) }
      .vm button { cursor: pointer; white-space: nowrap; padding: 4px 12px; font-size: 13px }
      .vm button:hover { background: var(--dsw-alias-interactive-bg-hover) }
      .vm button:disabled { opacity: .4; cursor: default }
      .vm button.vm-quiet { border: 0; padding: 2px 6px; font-size: 12px; color: var(--dsw-alias-label-tertiary) }
      .vm input[role=switch] { appearance: none; width: 36px; height: 20px; margin: 0; padding: 2px; border: 0;
        border-radius: 10px; cursor: pointer; background: var(--dsw-alias-border-l4) }
      .vm input[role=switch]::before { content: ''; display: block; width: 16px; height: 16px; border-radius: 50%;
        background: #fff; transition: transform .15s }
      .vm input[role=switch]:checked { background: var(--dsw-alias-state-business-primary) }
      .vm input[role=switch]:checked::before { transform: translateX(16px) }
      .vm-memories { list-style: none; margin: 0; max-height: 216px; overflow-y: auto }
      .vm-memories > li:first-child { border-top: 0 }
      .vm-source { border-left: 2px solid var(--dsw-alias-border-l3); padding-left: 8px }
    `

    /**
     * @typedef {(route: string, options?: {query?: string, body?: object}) => Promise<any>} Api
     * Never rejects: a failure is an answer with `error`, or with `errors` by field.
     */

    /** @param {string} language @returns {Api} */
    const apiFor = language => async (route, { query = '', body } = {}) => {
      const url = `api/vaultmem/${route}?${new URLSearchParams({ language, query })}`
      try {
        const response = await fetch(url, body && { method: 'POST', body: JSON.stringify(body) })
        return await response.json()
      } catch (error) {
        return { error: error.message }
      }
    }

    /** @param {string} text @param {Record<string, unknown>} values */
    const fill = (text, values) => text.replace(/\{(\w+)\}/g, (_, name) => values[name].toLocaleString())
    const Hint = ({ children }) => h('p', { className: 'vm-hint' }, children)
    const Problem = ({ text, id }) => (text ? h('p', { className: 'vm-error vm-wide', role: 'alert', id }, text) : null)

    /** @param {{api: Api, words: any}} props */
    function Panel({ api, words }) {
      const [status, setStatus] = useState(null)
      useEffect(() => {
        const refresh = () => api('status').then(setStatus)
        const timer = setInterval(refresh, STATUS_EVERY_MS)
        refresh()
        return () => clearInterval(timer)
      }, [api])
      if (!status || status.error) return h(Problem, { text: status?.error })
      const facts = [
        ['sessions', fill(words.sessions_value, { open: status.open_sessions, all: status.counts.sessions })],
        ['holds', fill(words.holds_value, status.counts)],
        ['worker', words.states[status.worker] + (status.backlog_messages ? fill(words.backlog, status) : '')],
        ['spend', fill(status.daily_tokens ? words.spend_value : words.spend_uncapped, status)],
        ['prompt', words.routes[status.prompt || 'unknown']],
        ['version', status.version],
      ]
      const fact = ([name, value], className) =>
        h('div', { key: name, className }, h('dt', { className: 'vm-hint' }, words[name]), h('dd', null, value))
      const trouble = [status.last_error, ...status.warnings].filter(Boolean).join(' ')
      return h('dl', { className: 'vm-card vm-panel' },
        facts.map(each => fact(each)),
        fact(['last_error', trouble ? h(Problem, { text: trouble }) : words.none], 'vm-wide'))
    }

    /** @param {{api: Api, words: any}} props */
    function Search({ api, words }) {
      const [query, setQuery] = useState('')
      const [found, setFound] = useState(null)
      useEffect(() => {
        let isLatest = true
        const ask = () => api('memories', { query }).then(answer => isLatest && setFound(answer))
        const timer = setTimeout(ask, query ? TYPING_PAUSE_MS : 0)
        return () => {
          isLatest = false
          clearTimeout(timer)
        }
      }, [api, query])
      const item = ({ id, text, status, uri, time, sources: [source] }) =>
        h('li', { key: id, className: 'vm-row' },
          h('p', null, text),
          h('a', { href: uri }, words.open),
          h('p', { className: 'vm-hint vm-wide vm-source' },
            [id, time.slice(0, 10), words.statuses[status], source && `“${source.text}”`].filter(Boolean).join(' · ')))
      const onChange = event => setQuery(event.target.value)
      return [
        h('input', { key: 'box', type: 'search', 'aria-label': words.search, placeholder: words.search, onChange }),
        found?.memories?.length
          ? h('ul', { key: 'list', className: 'vm-card vm-memories' }, found.memories.map(item))
          : h(Hint, { key: 'none' }, found && (found.error ?? words.nothing)),
      ]
    }

    /**
     * One setting or persona field. Text is saved when it loses focus, or on Enter.
     * @param {{field: any, words: any, save: (value: unknown) => Promise<string | undefined>}} props
     */
    function Field({ field, words, save }) {
      const id = useId()
      const isList = field.type === 'array'
      const stored = isList ? field.value.join('\n') : field.value
      const [draft, setDraft] = useState(null)
      const [problem, setProblem] = useState('')
      const [isSaved, setSaved] = useState(false)
      async function commit(value) {
        const refusal = await save(value)
        setProblem(refusal ?? '')
        setSaved(!refusal)
        if (!refusal) setDraft(null)
      }
      function commitText() {
        if (draft === null) return
        commit(isList ? draft.split('\n').map(line => line.trim()).filter(Boolean) : draft)
      }
      const shared = { id, 'aria-invalid': !!problem, 'aria-describedby': `${id}-problem` }
      const typed = {
        ...shared,
        value: draft ?? String(stored),
        placeholder: isList ? words.one_per_line : field.placeholder,
        onChange: event => (setDraft(event.target.value), setSaved(false)),
        onBlur: commitText,
      }
      let control
      if (field.type === 'boolean') {
        const onChange = event => commit(event.target.checked)
        control = h('input', { ...shared, type: 'checkbox', role: 'switch', checked: stored, onChange })
      } else if (field.choices?.length) {
        const options = field.choices.map(([value, label]) => h('option', { key: value, value }, label))
        control = h('select', { ...shared, value: stored, onChange: event => commit(event.target.value) }, options)
      } else if (!isList && !field.long) {
        const inputMode = ['integer', 'number'].includes(field.type) ? 'decimal' : undefined
        // Enter also confirms a candidate in a Chinese input method, which must not save.
        const onKeyDown = event => event.key === 'Enter' && !event.nativeEvent.isComposing && commitText()
        control = h('input', { ...typed, type: 'text', inputMode, onKeyDown })
      }
      const reset = { className: 'vm-quiet', 'aria-label': `${words.reset}: ${field.label}`, onClick: () => commit(null) }
      return h('div', { className: 'vm-row' },
        h('div', null, h('label', { htmlFor: id }, field.label), field.description && h(Hint, null, field.description)),
        h('div', { className: 'vm-controls' },
          isSaved && h('span', { className: 'vm-hint', role: 'status' }, words.saved),
          (field.is_set || problem) && h('button', reset, words.reset),
          control),
        !control && h('div', { className: 'vm-wide' }, h('textarea', { ...typed, rows: 2 })),
        h(Problem, { text: problem, id: `${id}-problem` }))
    }

    /**
     * Text that is acted on only by a button.
     * @param {{label: string, hint: string, button: string, initial?: string, rows?: number,
     *   act: (text: string) => Promise<{problem?: string, outcome?: string}>}} props
     */
    function Action({ label, hint, button, initial = '', rows, act }) {
      const id = useId()
      const [text, setText] = useState(initial)
      const [result, setResult] = useState({})
      const onClick = async () => {
        setResult({ isBusy: true })
        setResult(await act(text))
      }
      const box = { id, rows, value: text, 'aria-invalid': !!result.problem, onChange: e => setText(e.target.value) }
      return h('div', { className: 'vm-row' },
        h('div', null, h('label', { htmlFor: id }, label), h(Hint, null, hint)),
        h('button', { onClick, disabled: result.isBusy || text.trim() === initial }, button),
        h('div', { className: 'vm-wide' }, h(rows ? 'textarea' : 'input', box)),
        result.outcome && h('p', { className: 'vm-hint vm-wide', role: 'status' }, result.outcome),
        h(Problem, { text: result.problem }))
    }

    /** @param {{api: Api, form: any, setForm: (form: any) => void}} props */
    function Form({ api, form, setForm }) {
      const { words } = form
      const [resetting, setResetting] = useState(null)
      /** Returns why it was refused, if it was. */
      async function post(route, body) {
        const answer = await api(route, { body })
        if (answer.settings) setForm(answer)
        return answer.error ?? Object.values(answer.errors ?? {})[0]
      }
      async function move(vault) {
        const problem = await post('move', { vault })
        if (problem) return { problem }
        setForm(await api('settings'))
        return { outcome: words.moved }
      }
      async function splitCard(card) {
        const problem = await post('card', { card })
        return problem ? { problem } : { outcome: words.was_split }
      }
      async function resetAll() {
        const problem = await post('settings', { settings: Object.fromEntries(form.settings.map(f => [f.name, null])) })
        setResetting(problem ? { problem } : null)
      }
      const personaField = field => h(Field, {
        key: field.name,
        words,
        field: { ...field, is_set: !!field.value, placeholder: field.name === 'name' ? form.placeholder : '' },
        save: value => post('settings', { persona: { [field.name]: value ?? '' } }),
      })
      const settingField = field =>
        h(Field, { key: field.name, words, field, save: value => post('settings', { settings: { [field.name]: value } }) })
      const extras = {
        vault: h(Action, { ...words.vault, initial: form.vault, act: move }),
        persona: [
          ...form.persona.map(personaField),
          h(Action, { key: 'card', ...words.card, rows: 3, act: splitCard }),
          form.unplaced && h('div', { key: 'unplaced', className: 'vm-row' }, h(Hint, null, words.unplaced + form.unplaced)),
        ],
      }
      return [
        ...Object.entries(form.groups).map(([group, title]) =>
          h('details', { key: group, className: 'vm-card' },
            h('summary', null, title),
            extras[group],
            form.settings.filter(field => field.group === group).map(settingField))),
        h('div', { key: 'reset', className: 'vm-controls' },
          resetting && h(Hint, null, resetting.problem ?? words.reset_warning),
          resetting && h('button', { onClick: () => setResetting(null) }, words.cancel),
          h('button', { onClick: resetting ? resetAll : () => setResetting({}) }, words.reset_all)),
      ]
    }

    /** @param {{language: string}} props */
    function Page({ language }) {
      const [api] = useState(() => apiFor(language))
      const [form, setForm] = useState(null)
      useEffect(() => void api('settings').then(setForm), [api])
      const words = form?.words
      return h('div', { className: 'vm' },
        h('style', null, STYLE),
        h('div', null, h('h2', null, TITLES[language]), words && h(Hint, null, words.introduction)),
        h(Problem, { text: form?.error }),
        words && h(Panel, { api, words }),
        words && h(Search, { api, words, key: form.vault }),
        words && h(Form, { api, form, setForm }))
    }

    return {
      inject: ['slots', 'locale'],
      apply(ctx) {
        const languageNow = () => (ctx.locale.getLocale().active === 'zh' ? 'zh' : 'en')
        function Section() {
          const [language, setLanguage] = useState(languageNow)
          useEffect(() => ctx.locale.subscribe(() => setLanguage(languageNow())), [])
          return h(Page, { key: language, language })
        }
        const seat = { name: 'settings.section', id: 'vaultmem', order: 50, label: () => TITLES[languageNow()] }
        ctx.slots.inject(seat.name, () => ctx.slots.register(seat, Section))
      },
    }
  },
})
