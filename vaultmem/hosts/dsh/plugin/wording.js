// The few things that the shim says by itself. All else comes from the engine, in the vault's language.
import { binding } from './installed.js'

const WORDING = {
  en: {
    command: () => 'Memory in your Obsidian vault',
    noMemory: cause => `This turn has no memory. ${cause}`,
    notRunning: (cause, remedy) => `The vaultmem engine is not running (${cause}). If this lasts, ${remedy}`,
    runSetup: () => 'run: vaultmem setup',
    installAgain: () => 'open Settings → Memory and install it again.',
    notSetUp: () => 'Memory is not set up yet. Open Settings → Memory.',
    updating: () => 'vaultmem is being updated, and will be back in a moment.',
    tooSlow: milliseconds => `vaultmem did not answer in ${milliseconds} ms.`,
    cancelled: () => 'Cancelled.',
  },
  zh: {
    command: () => '保存在 Obsidian 仓库里的记忆',
    noMemory: cause => `这一轮没有用上记忆。${cause}`,
    notRunning: (cause, remedy) => `vaultmem 引擎没有运行（${cause}）。如果一直这样，${remedy}`,
    runSetup: () => '请运行：vaultmem setup',
    installAgain: () => '请打开“设置 → 记忆”重新安装。',
    notSetUp: () => '记忆还没有设置。请打开“设置 → 记忆”。',
    updating: () => 'vaultmem 正在更新，稍后就好。',
    tooSlow: milliseconds => `vaultmem 在 ${milliseconds} 毫秒内没有响应。`,
    cancelled: () => '已取消。',
  },
}

const systemLanguage = () => (Intl.DateTimeFormat().resolvedOptions().locale.startsWith('zh') ? 'zh' : 'en')

/** @param {keyof typeof WORDING.en} name @param {...unknown} values @returns {string} */
export const say = (name, ...values) => WORDING[binding?.language ?? systemLanguage()][name](...values)
