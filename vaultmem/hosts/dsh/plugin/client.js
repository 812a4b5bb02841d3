// The entry in DSH's Settings. These are classic scripts, so there is no build step; the engine supplies the wording.
// DSH serves a sibling only if it is named `client.NAME.js`, and loads it when the page is first opened.
window.__ModuleLoader__.load({
  id: 'dsh-vaultmem',
  factory(require) {
    const { createElement: h, lazy, Suspense, useEffect, useState } = require('react')

    const TITLES = { en: 'Memory', zh: '记忆' }
    const Page = lazy(async () => ({ default: (await require.async('./client.page.js')).Page }))

    return {
      inject: ['slots', 'locale'],
      apply(ctx) {
        const languageNow = () => (ctx.locale.getLocale().active === 'zh' ? 'zh' : 'en')
        function Section() {
          const [language, setLanguage] = useState(languageNow)
          useEffect(() => ctx.locale.subscribe(() => setLanguage(languageNow())), [])
          return h(Suspense, null, h(Page, { key: language, language, title: TITLES[language] }))
        }
        const seat = { name: 'settings.section', id: 'vaultmem', order: 50, label: () => TITLES[languageNow()] }
        ctx.slots.inject(seat.name, () => ctx.slots.register(seat, Section))
      },
    }
  },
})
