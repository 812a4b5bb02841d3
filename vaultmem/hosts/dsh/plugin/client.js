// The entry in DSH's Settings. These are classic scripts, so there is no build step; the engine supplies the wording.
// DSH serves a sibling only if it is named `client.NAME.js`, and loads it when the page is first opened.
window.__ModuleLoader__.load({
  id: 'dsh-vaultmem',
  factory(require) {
    const { createElement: h, lazy, Suspense, useEffect, useState } = require('react')

    const TITLES = { en: 'Memory', zh: '记忆' }
    const NOT_LOADED = {
      en: 'This page could not be loaded. Check that DSH is running, and reload this window.',
      zh: '这个页面没能加载。请确认 DSH 正在运行，然后刷新窗口。',
    }
    const NotLoaded = ({ language }) => h('p', { role: 'alert' }, NOT_LOADED[language])
    const Page = lazy(async () => {
      try {
        return { default: (await require.async('./client.page.js')).Page }
      } catch (error) {
        console.error('vaultmem:', error)
        return { default: NotLoaded }
      }
    })

    /**
     * DSH keeps its welcome screen while a chat has only plain commands. `/compact` and `/goal` add a row of
     * a kind of their own, which ends that. So does `/vault`: its row is empty, and DSH's own has the reply.
     * @param {any} ctx
     */
    function showRepliesInNewChats(ctx) {
      const kind = 'vaultmem-command'
      const isOurs = event => event.type === 'command/run' && event.data.name === 'vault'
      const seat = { name: 'conversation.chat.node', key: kind }
      ctx.slots.inject(seat.name, () => ctx.slots.register(seat, () => null))
      ctx.uiConversation.events.register({
        kind,
        target: 'chat',
        match: event => (isOurs(event) ? { id: String(event.data.commandId), role: 'start' } : null),
        start: (_context, match) => ({ seq: match.event.seq }),
        update: context => context.state,
        buildViewNode({ key, id, state, start }) {
          if (!state) return null
          const location = start?.location ?? { kind: 'unresolved' }
          return { key, kind, id, target: 'chat', anchorSeq: state.seq, location, visibility: 'visible', data: {} }
        },
      })
    }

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
        // Apart from the page, which must not wait for a service that another DSH may lack.
        ctx.inject(['uiConversation'], showRepliesInNewChats)
      },
    }
  },
})
