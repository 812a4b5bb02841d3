// The page as a whole: whether memory works, the tabs, and the outcome of the last change.
window.__ModuleLoader__.load({
  id: 'dsh-vaultmem',
  chunk: 'client.page.js',
  async factory(require) {
    const { createElement: h, Fragment, useEffect, useId, useRef, useState } = require('react')
    const CHUNKS = ['style', 'parts', 'status', 'lists', 'subjects', 'form', 'setup']
    const [{ STYLE }, parts, { Status }, { Memories, Recent }, { Subjects }, { Persona, Settings }, { Setup }] =
      await Promise.all(CHUNKS.map(name => require.async(`./client.${name}.js`)))
    const { apiFor } = await require.async('./client.api.js')
    const { Hint, Problem, Shared, usePage } = parts
    const { Outcome, useOutcome } = await require.async('./client.outcome.js')

    const RETRY_MS = 3000
    const TABS = { memories: Memories, subjects: Subjects, recent: Recent, persona: Persona, settings: Settings }
    /** The dialog reopens where it was closed. */
    let lastTab = 'memories'

    /** @param {{tab: string, choose: (tab: string) => void, children: any}} props */
    function Tabs({ tab, choose, children }) {
      const { words } = usePage()
      const id = useId()
      const names = Object.keys(TABS)
      function onKeyDown(event) {
        const at = names.indexOf(tab)
        const next = { ArrowLeft: at - 1, ArrowRight: (at + 1) % names.length, Home: 0, End: -1 }[event.key]
        if (next === undefined) return
        event.preventDefault()
        choose(names.at(next))
        document.getElementById(id + names.at(next)).focus()
      }
      const button = name => h('button', {
        key: name,
        id: id + name,
        role: 'tab',
        'aria-selected': name === tab,
        tabIndex: name === tab ? 0 : -1,
        onClick: () => choose(name),
      }, words.tabs[name])
      return h(Fragment, null,
        h('div', { role: 'tablist', onKeyDown }, names.map(button)),
        h('div', { role: 'tabpanel', 'aria-labelledby': id + tab, className: 'vm-stack' }, children))
    }

    /** @param {{api: Function, form: any, setForm: (form: any) => void}} props */
    function Vault({ api, form, setForm }) {
      const [tab, setTab] = useState(lastTab)
      const [companion, setCompanion] = useState(false)
      const { outcome, show, fail, showPrivate } = useOutcome(form.vault)
      const [version, setVersion] = useState(0)
      const refresh = () => setVersion(number => number + 1)
      function report(latest) {
        if (latest) show(latest)
        refresh()
      }
      function choose(name) {
        lastTab = name
        setTab(name)
      }
      function showCompanion(isShown) {
        setCompanion(isShown)
        showPrivate(isShown)
      }
      return h(Shared.Provider, { value: { api, words: form.words, version, report } },
        h(Status, { vault: form.vault, onNews: refresh }),
        h(Tabs, { tab, choose }, h(TABS[tab], { form, setForm, companion, showCompanion })),
        outcome && h(Outcome, { outcome, fail, dismiss: () => show(null) }))
    }

    /** @param {{api: Function, repair: any}} props */
    function FromEngine({ api, repair }) {
      const [form, setForm] = useState(null)
      useEffect(() => {
        if (form?.words) return
        const timer = setTimeout(() => api('settings').then(setForm), form ? RETRY_MS : 0)
        return () => clearTimeout(timer)
      }, [form])
      if (!form?.words) return form && h(Fragment, null, h(Problem, { text: form.error }), repair)
      return h(Fragment, null, h(Hint, null, form.words.introduction), h(Vault, { api, form, setForm }))
    }

    /** @param {Event} event */
    function ignore(event) {
      event.preventDefault()
      event.stopPropagation()
    }

    /** The page redraws between the clicks of a double click, or under a held Enter, which would then act twice. */
    const ACTING_ONCE = {
      onClickCapture: event => event.detail > 1 && ignore(event),
      onMouseDownCapture: event => event.detail > 1 && event.target.closest('button') && ignore(event),
      onKeyDownCapture: event => event.repeat && event.key === 'Enter' && ignore(event),
    }

    /** @param {{language: string, title: string}} props */
    function Page({ language, title }) {
      const [api] = useState(() => apiFor(language))
      return h('div', { className: 'vm vm-stack', lang: language, ...ACTING_ONCE },
        h('style', null, STYLE),
        h('h2', null, title),
        h(Setup, { api, language, page: repair => h(FromEngine, { api, repair }) }))
    }

    return { Page }
  },
})
