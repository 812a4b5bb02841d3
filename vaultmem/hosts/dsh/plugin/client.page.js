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

    /** @param {{outcome: {text: string, undo?: {id: string, change: number}}, dismiss: () => void}} props */
    function Outcome({ outcome, dismiss }) {
      const { api, words, report, version } = usePage()
      const bar = useRef(null)
      // The button that was pressed may go with its memory, and the keyboard would be left with no place.
      useEffect(() => {
        const rescue = () => document.activeElement === document.body && bar.current.focus({ preventScroll: true })
        const observer = new MutationObserver(rescue)
        observer.observe(bar.current.parentElement, { childList: true, subtree: true })
        rescue()
        return () => observer.disconnect()
      }, [version])
      async function undo() {
        const { error } = await api('undo', { body: outcome.undo })
        report({ text: error ?? words.outcomes.undo })
      }
      return h('div', { className: 'vm-outcome vm-line', role: 'status', tabIndex: -1, ref: bar },
        h('p', null, outcome.text),
        outcome.undo && h('button', { onClick: undo }, words.actions.undo),
        h('button', { className: 'vm-quiet', 'aria-label': words.dismiss, onClick: dismiss }, '✕'))
    }

    /** @param {{api: Function, form: any, setForm: (form: any) => void}} props */
    function Vault({ api, form, setForm }) {
      const [tab, setTab] = useState(lastTab)
      const [companion, setCompanion] = useState(false)
      const [outcome, setOutcome] = useState(null)
      const [version, setVersion] = useState(0)
      const refresh = () => setVersion(number => number + 1)
      function report(latest) {
        setOutcome(latest)
        refresh()
      }
      function choose(name) {
        lastTab = name
        setTab(name)
        setOutcome(null)
      }
      function showCompanion(isShown) {
        setCompanion(isShown)
        setOutcome(null)
      }
      return h(Shared.Provider, { value: { api, words: form.words, version, report } },
        h(Status, { vault: form.vault, onNews: refresh }),
        h(Tabs, { tab, choose }, h(TABS[tab], { form, setForm, companion, showCompanion })),
        outcome && h(Outcome, { outcome, dismiss: () => setOutcome(null) }))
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

    /** @param {{language: string, title: string}} props */
    function Page({ language, title }) {
      const [api] = useState(() => apiFor(language))
      return h('div', { className: 'vm vm-stack', lang: language },
        h('style', null, STYLE),
        h('h2', null, title),
        h(Setup, { api, language, page: repair => h(FromEngine, { api, repair }) }))
    }

    return { Page }
  },
})
