// Setting up after `dsh plugin add`. It has its own wording, since there is no engine yet to supply it.
window.__ModuleLoader__.load({
  id: 'dsh-vaultmem',
  chunk: 'client.setup.js',
  async factory(require) {
    const { createElement: h, Fragment, useEffect, useState } = require('react')
    const { fill, Hint, Problem, Tick } = await require.async('./client.parts.js')

    const POLL_MS = 500
    const WORDING = {
      en: {
        introduction: 'vaultmem remembers what you tell the agent, as notes in your Obsidian vault.',
        download: 'It first has to install its engine. That downloads about 50 MB of libraries, and Python if needed.',
        install: 'Set up memory',
        again: 'Install the engine again',
        another: 'Choose another vault',
        looking: 'Looking for uv or Python…',
        preparing: 'Step 1 of 2: preparing Python…',
        downloading: 'Step 2 of 2: downloading and installing…',
        meanwhile: 'This can take a few minutes. You can close this page and go on chatting.',
        needsUv: 'This computer has neither uv nor Python 3.11 or later. Run this in a terminal to install uv, then press the button again:',
        failed: 'The engine could not be installed. Check the network, then try again. The installer said:',
        where: 'Where should the memory be kept?',
        whereHint: 'Choose an Obsidian vault, or type a new folder. vaultmem adds one folder to it, and leaves your notes alone.',
        folder: 'Folder of the vault',
        import: 'Import from {plugin} ({path})',
        backfill: '{plugin}’s data cannot be imported. Afterwards, type /vault backfill to learn from the same sessions.',
        use: 'Use this folder',
        working: 'Setting up…',
        done: 'Memory is on. There is no need to restart DSH.',
      },
      zh: {
        introduction: 'vaultmem 会记住你对助手说过的事，写成笔记存进你的 Obsidian 仓库。',
        download: '使用前需要先安装引擎，大约下载 50 MB；电脑上没有 Python 时还会下载 Python。',
        install: '开始设置',
        again: '重新安装引擎',
        another: '换一个仓库',
        looking: '正在查找 uv 或 Python……',
        preparing: '第 1 步，共 2 步：正在准备 Python……',
        downloading: '第 2 步，共 2 步：正在下载并安装……',
        meanwhile: '可能需要几分钟。你可以关掉这个页面，继续聊天。',
        needsUv: '这台电脑上没有 uv，也没有 Python 3.11 或更高版本。请在终端里运行这条命令安装 uv，然后再点一次按钮：',
        failed: '引擎没能装好。请检查网络后重试。安装程序的输出：',
        where: '记忆保存到哪里？',
        whereHint: '选一个 Obsidian 仓库，或者填一个新文件夹。vaultmem 只会在里面添加一个文件夹，不动你的笔记。',
        folder: '仓库文件夹',
        import: '导入 {plugin} 的数据（{path}）',
        backfill: '{plugin} 的数据无法导入。设置完成后输入 /vault backfill，可以从原来的会话重新学习。',
        use: '使用这个文件夹',
        working: '正在设置……',
        done: '记忆已开启，不用重启 DSH。',
      },
    }

    /** @param {{children: string}} props */
    const Output = ({ children }) => h('pre', { className: 'vm-inset vm-hint vm-preview' }, children)

    /** @param {{words: any, state: any, label: string, install: () => void}} props */
    function Install({ words, state, label, install }) {
      return h(Fragment, null,
        state.uvCommand && h(Fragment, null, h(Problem, { text: words.needsUv }), h(Output, null, state.uvCommand)),
        state.failure && h(Fragment, null, h(Problem, { text: words.failed }), h(Output, null, state.failure)),
        h('div', null, h('button', { onClick: install }, label)))
    }

    /** @param {{words: any, state: any}} props */
    const Progress = ({ words, state }) =>
      h(Fragment, null,
        h('p', { role: 'status' }, words[state.step]),
        h('progress', { 'aria-label': words[state.step] }),
        h(Hint, null, words.meanwhile),
        state.lines.length > 0 && h(Output, null, state.lines.slice(-4).join('\n')))

    /** @param {{api: Function, words: any, repair: any, onDone: (remarks: string[]) => void}} props */
    function ChooseVault({ api, words, repair, onDone }) {
      const [offer, setOffer] = useState(null)
      const [typed, setTyped] = useState(null)
      const [declined, setDeclined] = useState({})
      const [request, setRequest] = useState({})
      useEffect(() => void api('setup-vault').then(setOffer), [])
      if (!offer) return h('progress', { 'aria-label': words.working })
      if (offer.error) return h(Fragment, null, h(Problem, { text: offer.error }), repair)

      const vault = typed ?? offer.vaults[0]
      async function onSubmit(event) {
        event.preventDefault()
        setRequest({ isBusy: true })
        const imports = offer.sources.map(source => source.path).filter(path => !declined[path])
        const { error, remarks } = await api('setup-vault', { body: { vault, imports } })
        if (error) setRequest({ error })
        else onDone(remarks)
      }
      const choice = path => h('label', { key: path, className: 'vm-tick' },
        h('input', { type: 'radio', name: 'vault', checked: path === vault, onChange: () => setTyped(path) }), path)
      const source = each => each.importable
        ? h(Tick, {
          key: each.path,
          label: fill(words.import, each),
          checked: !declined[each.path],
          onChange: checked => setDeclined({ ...declined, [each.path]: !checked }),
        })
        : h(Hint, { key: each.path }, fill(words.backfill, each))
      return h('form', { className: 'vm-stack', onSubmit },
        h('div', null, h('h3', null, words.where), h(Hint, null, words.whereHint)),
        offer.vaults.length > 1 && h('div', { className: 'vm-tight' }, offer.vaults.map(choice)),
        h('input', {
          type: 'text',
          className: 'vm-wide',
          'aria-label': words.folder,
          value: vault,
          onChange: event => setTyped(event.target.value),
        }),
        offer.sources.map(source),
        h(Problem, { text: request.error }),
        h('div', null, h('button', { disabled: request.isBusy }, request.isBusy ? words.working : words.use)))
    }

    /**
     * Shows `page` once there is an engine and a vault. It is given the buttons to show if those fail.
     * @param {{api: Function, language: string, page: (repair: any) => any}} props
     */
    function Setup({ api, language, page }) {
      const words = WORDING[language]
      const [state, setState] = useState(null)
      const [remarks, setRemarks] = useState([])
      useEffect(() => {
        if (state && state.stage !== 'installing') return
        const timer = setTimeout(() => api('setup').then(setState), state ? POLL_MS : 0)
        return () => clearTimeout(timer)
      }, [state])
      if (!state) return null
      if (!state.stage) return page(null) // a copy, which has no such route

      const button = label => h(Install, { words, state, label, install: () => api('setup', { body: {} }).then(setState) })
      function onDone(said) {
        setRemarks([words.done, ...said])
        setState(null)
      }
      const hasFailed = state.failure || state.uvCommand
      const another = h('div', null, h('button', { onClick: () => setState({ stage: 'vault' }) }, words.another))
      const stages = {
        engine: () => h(Fragment, null, h('p', null, words.introduction), h(Hint, null, words.download), button(words.install)),
        installing: () => h(Progress, { words, state }),
        vault: () => h(ChooseVault, { api, words, onDone, repair: button(words.again) }),
        ready: () => h(Fragment, null,
          remarks.length > 0 && h('p', { className: 'vm-inset vm-text', role: 'status' }, remarks.join('\n')),
          hasFailed && button(words.again),
          page(h(Fragment, null, another, !hasFailed && button(words.again)))),
      }
      return stages[state.stage]()
    }

    return { Setup }
  },
})
