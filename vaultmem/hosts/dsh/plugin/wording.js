// The few things that the shim says by itself. All else comes from the engine, in the vault's language.
import { binding } from './installed.js'

const WORDING = {
  en: {
    description: () => 'Memory in your Obsidian vault',
    noMemory: cause => `This turn has no memory. ${cause}`,
    notRunning: (cause, remedy) => `The vaultmem engine is not running (${cause}). If this lasts, ${remedy}`,
    runSetup: () => 'run: vaultmem setup',
    installAgain: () => 'open Settings → Memory and install it again.',
    notSetUp: () => 'Memory is not set up yet. Open Settings → Memory.',
    updating: () => 'vaultmem is being updated, and will be back in a moment.',
    tooSlow: milliseconds => `vaultmem did not answer in ${milliseconds} ms.`,
    cancelled: () => 'Cancelled.',
    unexpected: () => 'Something went wrong between DSH and vaultmem. If you have just updated DSH, update vaultmem too.',
    guests: () =>
      'Someone else has written in this chat, so it gets no more of your memory, and only your own messages are ' +
      'recorded. What the agent was told before is still in this chat. For a private talk, start a new one.',
    lost: (loss, detail) => `${loss} The chat goes on. If you have just updated DSH, update vaultmem too. (${detail})`,
    unknownShape: (name, shape) => `${name} is ${shape}, which vaultmem does not know`,
    logTooSlow: () => "DSH did not give the chat's earlier messages in time",
    notCalled: () => 'DSH did not call this hook for the chat',
    memory: () => 'vaultmem could not give the agent its memory.',
    tail: () => 'vaultmem could not bring up the memories that bear on a message.',
    arrival: () => 'vaultmem could not check that its memory reaches the model.',
    recording: () => 'vaultmem could not record this chat.',
    compaction: () => 'vaultmem could not watch how long this chat is, and leaves compacting it to DSH.',
    tools: () => 'vaultmem could not give the agent its tools.',
    hiding: () => 'vaultmem could not hide the tools that are switched off. They refuse if they are called.',
    command: () => 'vaultmem could not add /vault.',
    page: () => 'vaultmem could not serve its settings page.',
  },
  zh: {
    description: () => '保存在 Obsidian 仓库里的记忆',
    noMemory: cause => `这一轮没有用上记忆。${cause}`,
    notRunning: (cause, remedy) => `vaultmem 引擎没有运行（${cause}）。如果一直这样，${remedy}`,
    runSetup: () => '请运行：vaultmem setup',
    installAgain: () => '请打开“设置 → 记忆”重新安装。',
    notSetUp: () => '记忆还没有设置。请打开“设置 → 记忆”。',
    updating: () => 'vaultmem 正在更新，稍后就好。',
    tooSlow: milliseconds => `vaultmem 在 ${milliseconds} 毫秒内没有响应。`,
    cancelled: () => '已取消。',
    unexpected: () => 'DSH 和 vaultmem 之间出了问题。如果刚更新过 DSH，请同时更新 vaultmem。',
    guests: () =>
      '这个对话里有其他人发言，所以不再提供你的记忆，也只记录你自己的消息。' +
      '之前已经告诉助手的内容仍留在这个对话里。想私下聊，请新开一个对话。',
    lost: (loss, detail) => `${loss}对话照常进行。如果刚更新过 DSH，请同时更新 vaultmem。（${detail}）`,
    unknownShape: (name, shape) => `${name} 是 ${shape}，vaultmem 不认识这种格式`,
    logTooSlow: () => 'DSH 没有及时给出这个对话之前的消息',
    notCalled: () => 'DSH 没有为这个对话调用此钩子',
    memory: () => 'vaultmem 没能把记忆提供给助手。',
    tail: () => 'vaultmem 没能提起与消息相关的记忆。',
    arrival: () => 'vaultmem 没能确认记忆是否送到了模型。',
    recording: () => 'vaultmem 没能记录这个对话。',
    compaction: () => 'vaultmem 没能掌握这个对话的长度，压缩交由 DSH 处理。',
    tools: () => 'vaultmem 没能把工具提供给助手。',
    hiding: () => 'vaultmem 没能隐藏已关闭的工具。调用它们会被拒绝。',
    command: () => 'vaultmem 没能添加 /vault 命令。',
    page: () => 'vaultmem 没能提供设置页面。',
  },
}

const systemLanguage = () => (Intl.DateTimeFormat().resolvedOptions().locale.startsWith('zh') ? 'zh' : 'en')

/** @param {keyof typeof WORDING.en} name @param {...unknown} values @returns {string} */
export const say = (name, ...values) => WORDING[binding?.language ?? systemLanguage()][name](...values)
