// The two tabs of fields: the persona, and the settings.
window.__ModuleLoader__.load({
  id: 'dsh-vaultmem',
  chunk: 'client.form.js',
  async factory(require) {
    const { createElement: h, Fragment, useEffect, useId, useRef, useState } = require('react')
    const { drafts, Hint, isKey, Problem, useDraft, useInView, usePage } = await require.async('./client.parts.js')
    const { draftKey, Field, usePost } = await require.async('./client.field.js')

    const EVERY_MS = 3000

    /** @param {any[]} fields @returns {Record<string, unknown>} */
    const valuesOf = fields => Object.fromEntries(fields.map(field => [field.name, field.value]))

    /** Keep the form up to date with changes from elsewhere. @param {(form: any) => void} setForm */
    function useFollowing(setForm) {
      const { api, version } = usePage()
      useEffect(() => {
        let timer
        let isLatest = true
        async function look() {
          const form = await api('settings')
          if (!isLatest) return
          if (form.settings) setForm(form) // the status card tells of a failure
          timer = setTimeout(look, EVERY_MS)
        }
        look()
        return () => {
          isLatest = false
          clearTimeout(timer)
        }
      }, [version])
    }

    /**
     * Text that is acted on only by a button, or by Enter if it is one line.
     * @param {{name: string, initial?: string, isLong?: boolean,
     *   act: (text: string) => Promise<{error?: string, done?: string, keepsText?: boolean}>}} props
     */
    function Action({ name, initial = '', isLong, act }) {
      const { label, hint, button } = usePage().words[name]
      const id = useId()
      const [draft, setDraft] = useDraft(name)
      const [result, setResult] = useState({})
      const frame = useInView(result.done || result.error)
      const text = draft ?? initial
      const isReady = !result.isBusy && text.trim() !== initial
      async function submit() {
        if (!isReady) return
        setResult({ isBusy: true })
        const outcome = await act(text)
        setResult(outcome)
        if (!outcome.error && !outcome.keepsText) setDraft(null)
      }
      const onChange = event => setDraft(event.target.value)
      const onKeyDown = event => !isLong && isKey(event, 'Enter') && submit()
      const box = { id, className: 'vm-wide', value: text, 'aria-invalid': !!result.error, onChange, onKeyDown }
      return h('div', { className: 'vm-row vm-tight', ref: frame },
        h('div', null, h('label', { htmlFor: id }, label), h(Hint, null, hint)),
        h(isLong ? 'textarea' : 'input', box),
        // A button that is truly disabled loses the focus.
        h('div', null, h('button', { onClick: submit, 'aria-disabled': !isReady }, button)),
        result.done && h('p', { className: 'vm-hint vm-text', role: 'status' }, result.done),
        h(Problem, { text: result.error }))
    }

    /** @param {{form: any, setForm: (form: any) => void}} props */
    function Persona({ form, setForm }) {
      const { words } = usePage()
      const post = usePost(setForm)
      useFollowing(setForm)
      const row = field => h(Field, {
        key: field.name,
        section: 'persona',
        setForm,
        field: { ...field, text: field.value, is_set: !!field.value, placeholder: field.name === 'name' ? form.placeholder : '' },
      })
      async function split(card) {
        const answer = await post('card', { card, seen: { persona: valuesOf(form.persona) } })
        if (answer.error) return answer
        // With a change, the message stands beside the offer to undo it.
        const said = answer.change ? answer.card_notices : [answer.message, ...answer.card_notices]
        return { done: said.join('\n'), keepsText: answer.filled.length === 0 }
      }
      return h(Fragment, null,
        h(Hint, null, words.persona_hint),
        h('div', { className: 'vm-card' },
          form.persona.map(row),
          h(Action, { name: 'card', isLong: true, act: split }),
          form.unplaced && h('div', { className: 'vm-row' }, h(Hint, null, words.unplaced + form.unplaced))))
    }

    /** Lists what would be reset, and resets it at a second press. @param {{form: any, setForm: Function}} props */
    function ResetAll({ form, setForm }) {
      const { words } = usePage()
      const post = usePost(setForm)
      const button = useRef(null)
      const question = useRef(null)
      const [listed, setListed] = useState(null)
      const [problem, setProblem] = useState('')
      useEffect(() => {
        question.current?.scrollIntoView({ block: 'center' })
      }, [listed])
      function ask() {
        setProblem('')
        setListed(form.settings.filter(field => field.is_set))
      }
      function cancel() {
        button.current.focus()
        setListed(null)
      }
      async function resetAll() {
        const settings = Object.fromEntries(listed.map(field => [field.name, null]))
        setListed(null)
        const { error } = await post('settings', { settings, seen: { settings: valuesOf(listed) } })
        setProblem(error)
      }
      const isAsking = listed?.length > 0
      const item = field => h('li', { key: field.name }, field.summary)
      return h('div', { className: 'vm-row vm-tight' },
        h('div', { className: 'vm-line', style: { justifyContent: 'flex-start' } },
          h('button', { ref: button, onClick: isAsking ? resetAll : ask }, words.reset_all),
          isAsking && h('button', { onClick: cancel }, words.cancel)),
        isAsking && h('div', { className: 'vm-inset', role: 'alert', ref: question },
          h('p', null, words.reset_warning), h('ul', null, listed.map(item))),
        listed?.length === 0 && h('p', { className: 'vm-hint', role: 'status' }, words.nothing_to_reset),
        h(Problem, { text: problem }))
    }

    /** @param {{form: any, setForm: (form: any) => void}} props */
    function Settings({ form, setForm }) {
      const { words } = usePage()
      const post = usePost(setForm)
      useFollowing(setForm)
      const others = form.settings.filter(field => !field.is_knob && !form.common.includes(field.name))
      const [hasDraft] = useState(() => others.some(field => drafts.has(draftKey('settings', field))))
      const row = field => h(Field, { key: field.name, section: 'settings', field, setForm })
      async function move(vault) {
        const { error, message } = await post('move', { vault })
        return error ? { error } : { done: message }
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
          h(Action, { name: 'vault', initial: form.vault, act: move }),
          Object.entries(form.groups).map(group),
          h(ResetAll, { form, setForm })))
    }

    return { Persona, Settings }
  },
})
