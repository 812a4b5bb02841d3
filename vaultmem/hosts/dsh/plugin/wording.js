// The few things that the shim says by itself. All else comes from the engine, in the vault's language.
import { binding } from './installed.js'

const WORDING = {
  en: {
    command: () => 'Memory in your Obsidian vault',
    noMemory: cause => `This turn has no memory. ${cause}`,
    notRunning: (cause, remedy) => `The vaultmem engine is not running (${cause}). If this lasts, run: ${remedy}`,
    tooSlow: milliseconds => `vaultmem did not answer in ${milliseconds} ms.`,
    cancelled: () => 'Cancelled.',
  },
  zh: {
    command: () => '保存在 Obsidian 仓库里的记忆',
    noMemory: cause => `这一轮没有用上记忆。${cause}`,
    notRunning: (cause, remedy) => `vaultmem 引擎没有运行（${cause}）。如果一直这样，请运行：${remedy}`,
    tooSlow: milliseconds => `vaultmem 在 ${milliseconds} 毫秒内没有响应。`,
    cancelled: () => '已取消。',
  },
}

/** @param {keyof typeof WORDING.en} name @param {...unknown} values @returns {string} */
export const say = (name, ...values) => WORDING[binding.language ?? 'en'][name](...values)
