// One setting, or one field of the persona.
window.__ModuleLoader__.load({
  id: 'dsh-vaultmem',
  chunk: 'client.field.js',
  async factory(require) {
    const { createElement: h, useEffect, useId, useRef, useState } = require('react')
    const { drafts, Hint, isKey, NewValue, Problem, Select, useDraft, usePage } = await require.async('./client.parts.js')

    const draftKey = (section, field) => `${section} ${field.name}`

    /**
     * Give a function that posts a change to the form, shows the new form, and offers to undo the change.
     * @param {(form: any) => void} setForm @returns {(route: string, body: object) => Promise<any>}
     */
    function usePost(setForm) {
      const { api, report } = usePage()
      return async (route, body) => {
        const answer = await api(route, { body })
        if (answer.settings) setForm(answer)
        if (answer.change) report({ text: answer.message, undo: { change: answer.change } })
        else report() // a refusal may mean that the form is out of date
        return answer
      }
    }

    /**
     * Keep a field's typed text and save it. Each save says which value it replaces, so that no other is lost.
     * @param {any} field @param {'settings' | 'persona'} section @param {(form: any) => void} setForm
     */
    function useSaving(field, section, setForm) {
      const post = usePost(setForm)
      const key = draftKey(section, field)
      const seenKey = `${key} seen`
      const [draft, setDraft] = useDraft(key)
      const [seen, setSeen] = useDraft(seenKey) // the value from which the typing began, as JSON
      const [result, setResult] = useState({})
      const shown = useRef(null)
      shown.current = JSON.stringify(field.value)
      const lastSave = useRef(Promise.resolve())
      const sending = useRef(null)

      function type(text) {
        if (!drafts.has(key)) setSeen(shown.current)
        setDraft(text)
        setResult(({ problem }) => ({ problem }))
      }
      function discard() {
        setDraft(null)
        setSeen(null)
        setResult({})
      }
      async function send(value, typed, replacesShown) {
        const old = replacesShown ? shown.current : drafts.get(seenKey) ?? shown.current
        const about = what => ({ [section]: { [field.name]: what } })
        const answer = await post('settings', { ...about(value), seen: about(JSON.parse(old)) })
        if (sending.current === typed) sending.current = null
        if (answer.error) return setResult({ problem: answer.error })
        shown.current = JSON.stringify(answer[section].find(each => each.name === field.name).value)
        if (drafts.get(key) === typed) discard()
        else if (drafts.has(key)) setSeen(shown.current) // more was typed meanwhile
        setResult({ isSaved: true })
      }
      /** Saves wait for each other, or the second would take the first for a change from elsewhere. */
      function save(value, { replacesShown = false } = {}) {
        const typed = drafts.get(key)
        sending.current = typed
        lastSave.current = lastSave.current.then(() => send(value, typed, replacesShown))
      }
      function saveText() {
        if (drafts.has(key) && drafts.get(key) !== sending.current) save(drafts.get(key))
      }
      // A field that is removed gets no blur event. One that was refused then comes back with its text and the reason.
      useEffect(() => {
        saveText()
        return saveText
      }, [])
      const isOutdated = seen !== null && seen !== shown.current
      return { ...result, draft, isOutdated, type, discard, save, saveText }
    }

    /**
     * Text is saved when it loses focus, on Enter, and when the dialog closes.
     * @param {{field: any, section: 'settings' | 'persona', setForm: (form: any) => void}} props
     */
    function Field({ field, section, setForm }) {
      const { words } = usePage()
      const id = useId()
      const { draft, problem, isSaved, isOutdated, type, discard, save, saveText } = useSaving(field, section, setForm)

      /** Wrap the action of a button that is about to go, so that the keyboard keeps its place. */
      const fromField = action => () => {
        document.getElementById(id).focus()
        action()
      }
      const isList = field.type === 'array'
      const shared = { id, 'aria-invalid': !!problem, 'aria-describedby': `${id}-problem` }
      const typed = {
        ...shared,
        value: draft ?? field.text,
        placeholder: isList ? words.one_per_line : field.placeholder,
        onChange: event => type(event.target.value),
        onBlur: saveText,
      }
      let control
      if (field.type === 'boolean') {
        const onChange = event => save(event.target.checked)
        control = h('input', { ...shared, type: 'checkbox', role: 'switch', checked: field.value, onChange })
      } else if (field.choices?.length) {
        control = h(Select, { ...shared, value: field.value, choices: field.choices, onChange: value => save(value) })
      } else if (!isList && !field.long) {
        const inputMode = ['integer', 'number'].includes(field.type) ? 'decimal' : undefined
        const onKeyDown = event => isKey(event, 'Enter') && saveText()
        control = h('input', { ...typed, type: 'text', inputMode, onKeyDown })
      }
      const lines = (typed.value ?? '').split('\n').filter(Boolean)
      const offers = (field.offered ?? []).filter(({ line }) => !lines.includes(line)).map(({ name, line }) => {
        const onClick = fromField(() => {
          type([...lines, line].join('\n'))
          saveText()
        })
        return h('button', { key: name, className: 'vm-quiet', onClick }, `+ ${name}`)
      })
      const resetting = {
        className: 'vm-quiet',
        'aria-label': `${words.reset}: ${field.label}`,
        onClick: fromField(() => save(section === 'persona' ? '' : null, { replacesShown: true })),
      }
      const keepMine = fromField(() => save(draft, { replacesShown: true }))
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
          isOutdated && h(NewValue, { text: field.text, keepMine, keepTheirs: fromField(discard) }),
          field.warnings?.map(text => h('p', { key: text, className: 'vm-warning' }, text))))
    }

    return { draftKey, Field, usePost }
  },
})
