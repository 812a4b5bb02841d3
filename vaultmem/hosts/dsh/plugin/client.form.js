// The two tabs of fields: the persona, and the settings.
window.__ModuleLoader__.load({
  id: 'dsh-vaultmem',
  chunk: 'client.form.js',
  async factory(require) {
    const { createElement: h, Fragment, useEffect, useId, useRef, useState } = require('react')
    const { drafts, Hint, isKey, Problem, Select, useDraft, usePage } = await require.async('./client.parts.js')

    const draftKey = (section, field) => `${section} ${field.name}`

    /** @param {(form: any) => void} setForm @returns {(route: string, body: object) => Promise<string | undefined>} */
    function usePost(setForm) {
      const { api } = usePage()
      return async (route, body) => {
        const answer = await api(route, { body })
        if (answer.settings) setForm(answer)
        return answer.error
      }
    }

    /**
     * One setting or persona field. Text is saved when it loses focus, on Enter, and when the dialog closes.
     * @param {{field: any, section: 'settings' | 'persona', setForm: (form: any) => void}} props
     */
    function Field({ field, section, setForm }) {
      const { words } = usePage()
      const post = usePost(setForm)
      const id = useId()
      const key = draftKey(section, field)
      const [draft, setDraft] = useDraft(key)
      const [problem, setProblem] = useState('')
      const [isSaved, setSaved] = useState(false)
      const sending = useRef(null)
      async function commit(value) {
        const typed = drafts.get(key)
        sending.current = typed
        const refusal = await post('settings', { [section]: { [field.name]: value } })
        sending.current = null
        setProblem(refusal ?? '')
        setSaved(!refusal)
        if (!refusal && drafts.get(key) === typed) setDraft(null) // unless more was typed meanwhile
      }
      function commitText() {
        if (drafts.has(key) && drafts.get(key) !== sending.current) commit(drafts.get(key))
      }
      // A field that is removed gets no blur event. One that was refused then comes back with its text and the reason.
      useEffect(() => {
        commitText()
        return commitText
      }, [])
      function onTyping(event) {
        setDraft(event.target.value)
        setSaved(false)
      }

      const isList = field.type === 'array'
      const shared = { id, 'aria-invalid': !!problem, 'aria-describedby': `${id}-problem` }
      const typed = {
        ...shared,
        value: draft ?? field.text,
        placeholder: isList ? words.one_per_line : field.placeholder,
        onChange: onTyping,
        onBlur: commitText,
      }
      let control
      if (field.type === 'boolean') {
        const onChange = event => commit(event.target.checked)
        control = h('input', { ...shared, type: 'checkbox', role: 'switch', checked: field.value, onChange })
      } else if (field.choices?.length) {
        control = h(Select, { ...shared, value: field.value, choices: field.choices, onChange: commit })
      } else if (!isList && !field.long) {
        const inputMode = ['integer', 'number'].includes(field.type) ? 'decimal' : undefined
        const onKeyDown = event => isKey(event, 'Enter') && commitText()
        control = h('input', { ...typed, type: 'text', inputMode, onKeyDown })
      }
      function reset() {
        document.getElementById(id).focus() // the button is about to go
        commit(section === 'persona' ? '' : null)
      }
      const lines = (typed.value ?? '').split('\n').filter(Boolean)
      const offers = (field.offered ?? []).filter(({ line }) => !lines.includes(line)).map(({ name, line }) => {
        const onClick = () => commit([...lines, line].join('\n'))
        return h('button', { key: name, className: 'vm-quiet', onClick }, `+ ${name}`)
      })
      const resetting = { className: 'vm-quiet', 'aria-label': `${words.reset}: ${field.label}`, onClick: reset }
      return h('div', { className: 'vm-row vm-tight' },
        h('div', { className: 'vm-line' },
          h('div', { className: 'vm-label' },
            h('label', { htmlFor: id }, field.label), field.description && h(Hint, null, field.description)),
          h('div', { className: 'vm-line' },
            isSaved && h('span', { className: 'vm-hint', role: 'status' }, words.saved),
            (field.is_set || problem) && h('button', resetting, words.reset),
            control)),
        !control && h('textarea', { ...typed, spellCheck: !isList }),
        offers.length > 0 && h('div', null, offers),
        h('div', { id: `${id}-problem`, className: 'vm-tight', 'aria-live': 'polite' },
          h(Problem, { text: problem }),
          field.warnings?.map(text => h('p', { key: text, className: 'vm-warning' }, text))))
    }

    /**
     * Text that is acted on only by a button.
     * @param {{name: string, initial?: string, isLong?: boolean, done: string,
     *   act: (text: string) => Promise<string | undefined>}} props `act` returns why it failed, if it did.
     */
    function Action({ name, initial = '', isLong, done, act }) {
      const { label, hint, button } = usePage().words[name]
      const id = useId()
      const [draft, setDraft] = useDraft(name)
      const [result, setResult] = useState({})
      const text = draft ?? initial
      async function onClick() {
        setResult({ isBusy: true })
        const problem = await act(text)
        setResult({ problem, isDone: !problem })
        if (!problem) setDraft(null)
      }
      const onChange = event => setDraft(event.target.value)
      const box = { id, className: 'vm-wide', value: text, 'aria-invalid': !!result.problem, onChange }
      return h('div', { className: 'vm-row vm-tight' },
        h('div', null, h('label', { htmlFor: id }, label), h(Hint, null, hint)),
        h(isLong ? 'textarea' : 'input', box),
        h('div', null, h('button', { onClick, disabled: result.isBusy || text.trim() === initial }, button)),
        result.isDone && h('p', { className: 'vm-hint', role: 'status' }, done),
        h(Problem, { text: result.problem }))
    }

    /** @param {{form: any, setForm: (form: any) => void}} props */
    function Persona({ form, setForm }) {
      const { words } = usePage()
      const post = usePost(setForm)
      const row = field => h(Field, {
        key: field.name,
        section: 'persona',
        setForm,
        field: { ...field, text: field.value, is_set: !!field.value, placeholder: field.name === 'name' ? form.placeholder : '' },
      })
      const wasSplit = [words.was_split, ...(form.card_notices ?? [])].join(' ')
      return h(Fragment, null,
        h(Hint, null, words.persona_hint),
        h('div', { className: 'vm-card' },
          form.persona.map(row),
          h(Action, { name: 'card', isLong: true, done: wasSplit, act: card => post('card', { card }) }),
          form.unplaced && h('div', { className: 'vm-row' }, h(Hint, null, words.unplaced + form.unplaced))))
    }

    /** @param {{form: any, setForm: (form: any) => void}} props */
    function ResetAll({ form, setForm }) {
      const { words } = usePage()
      const post = usePost(setForm)
      const [asking, setAsking] = useState(null)
      async function resetAll() {
        const problem = await post('settings', { settings: Object.fromEntries(form.settings.map(f => [f.name, null])) })
        setAsking(problem ? { problem } : null)
      }
      return h('div', { className: 'vm-row vm-line' },
        h('button', { onClick: asking ? resetAll : () => setAsking({}) }, words.reset_all),
        asking && h('button', { onClick: () => setAsking(null) }, words.cancel),
        asking && h(Problem, { text: asking.problem ?? words.reset_warning }))
    }

    /** @param {{form: any, setForm: (form: any) => void}} props */
    function Settings({ form, setForm }) {
      const { api, words } = usePage()
      const post = usePost(setForm)
      const others = form.settings.filter(field => !field.is_knob && !form.common.includes(field.name))
      const [hasDraft] = useState(() => others.some(field => drafts.has(draftKey('settings', field))))
      const row = field => h(Field, { key: field.name, section: 'settings', field, setForm })
      async function move(vault) {
        const problem = await post('move', { vault })
        if (!problem) setForm(await api('settings'))
        return problem
      }
      function group([name, title]) {
        const fields = others.filter(field => field.group === name)
        return fields.length > 0 && h(Fragment, { key: name }, h('h3', null, title), fields.map(row))
      }
      return h(Fragment, null,
        h(Hint, null, words.settings_hint),
        h('div', { className: 'vm-card' }, form.common.map(name => row(form.settings.find(each => each.name === name)))),
        h('details', { className: 'vm-card', open: hasDraft },
          h('summary', null, words.advanced),
          h(Action, { name: 'vault', initial: form.vault, done: words.moved, act: move }),
          Object.entries(form.groups).map(group),
          h(ResetAll, { form, setForm })))
    }

    return { Persona, Settings }
  },
})
