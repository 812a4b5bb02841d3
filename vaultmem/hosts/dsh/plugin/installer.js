// Installing a package's engine from its own files, in a Python environment of its own.
import { spawn } from 'node:child_process'
import { createHash } from 'node:crypto'
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { homedir } from 'node:os'
import { join } from 'node:path'
import { onLines } from './engine.js'
import { environment } from './python.js'

const IS_WINDOWS = process.platform === 'win32'
const LINES_KEPT = 12
// A mirror, a proxy and its certificates are set in these.
const DOWNLOAD_SETTINGS = /^((UV|PIP)_\w+|(HTTPS?|ALL|NO)_PROXY|SSL_CERT_(FILE|DIR)|REQUESTS_CA_BUNDLE)$/i
const UV_MIRRORS = ['UV_DEFAULT_INDEX', 'UV_INDEX', 'UV_INDEX_URL']
const PIP_MIRROR = /^(global|install|:env:)\.index-url=/
const IS_SUITABLE = 'import ensurepip, sys; sys.exit(sys.version_info < (3, 11))'

export const INSTALL_UV = IS_WINDOWS
  ? 'powershell -ExecutionPolicy ByPass -c "irm https://astral.sh/uv/install.ps1 | iex"'
  : 'curl -LsSf https://astral.sh/uv/install.sh | sh'

/** There is neither uv nor a suitable Python. */
export class NoInstaller extends Error {}

/** uv's own folder is named, since DSH's PATH is older than a uv that was installed just now. */
const uvCommands = () => [['uv'], [join(homedir(), '.local/bin/uv')]]

/** The last is the one that DSH carries for its own tools, if it has one. */
function pythonCommands() {
  const runtime = process.env.DSH_PRIMARY_RUNTIME ?? process.env.DSH_BUNDLED_PRIMARY_RUNTIME
  const carried = runtime ? [[join(runtime, 'dependencies/python', IS_WINDOWS ? 'python.exe' : 'bin/python3')]] : []
  return [IS_WINDOWS ? ['py', '-3'] : ['python3'], ['python'], ...carried]
}

/** @param {string} folder @returns {string[]} */
const filesUnder = folder =>
  readdirSync(folder, { withFileTypes: true })
    .filter(entry => entry.name !== '__pycache__')
    .flatMap(entry => (entry.isDirectory() ? filesUnder(join(folder, entry.name)) : [join(folder, entry.name)]))

export class Installer {
  /** @type {'looking' | 'preparing' | 'downloading'} */
  step = 'looking'
  /** The last lines that uv or pip printed. @type {string[]} */
  lines = []
  #cancelled = new AbortController()

  /** @param {string} source The package. @param {string} folder Gets the environment, as `engine`. */
  constructor(source, folder) {
    this.source = source
    this.folder = folder
    this.home = join(folder, 'engine')
    this.python = join(this.home, IS_WINDOWS ? 'Scripts/python.exe' : 'bin/python')
    this.stamp = join(this.home, 'source.sha256')
  }

  /** The digest of the files that the engine was installed from, or null if it is not installed. */
  get installedDigest() {
    try {
      return readFileSync(this.stamp, 'utf8')
    } catch {
      return null
    }
  }

  /** Not the version: two commits from git can have the same one. */
  get sourceDigest() {
    const files = ['vaultmem', 'templates'].flatMap(name => filesUnder(join(this.source, name))).sort()
    const hash = createHash('sha256')
    for (const file of [join(this.source, 'pyproject.toml'), ...files]) hash.update(readFileSync(file))
    return hash.digest('hex')
  }

  /**
   * An environment that works is kept, so that a failed upgrade leaves the old engine.
   * @param {{everything: boolean}} options Whether to replace the libraries too, since one may be damaged.
   */
  async install({ everything }) {
    this.step = 'looking'
    this.lines = []
    mkdirSync(this.folder, { recursive: true })
    const uv = await this.#firstThatRuns(uvCommands(), '--version')
    const pip = [this.python, '-m', 'pip']
    if (!(await this.#firstThatRuns([uv ? [this.python] : pip], '--version'))) await this.#prepare(uv)
    // An environment that uv made has no pip to ask for its mirror. Python carries one, so this downloads nothing.
    if (!(await this.run([...pip, '--version']))) await this.run([this.python, '-m', 'ensurepip'])
    const command = uv && !(await this.#hasOnlyPipMirror(pip))
      ? [...uv, 'pip', 'install', '--python', this.python, everything ? '--reinstall' : '--reinstall-package=dsh-vaultmem']
      : [...pip, 'install', '--no-input', '--disable-pip-version-check', ...(everything ? ['--force-reinstall'] : [])]
    await this.#perform('downloading', [...command, this.source])
    writeFileSync(this.stamp, this.sourceDigest)
  }

  cancel() {
    this.#cancelled.abort()
  }

  /**
   * Resolves to whether the command succeeded.
   * @param {string[]} command
   * @param {{input?: string, env?: object, onLine?: (line: string) => unknown}} [options]
   * @returns {Promise<boolean>}
   */
  run([program, ...args], { input = '', env = {}, onLine = () => {} } = {}) {
    return new Promise(resolve => {
      const child = spawn(program, args, {
        cwd: this.folder,
        env: { ...environment(DOWNLOAD_SETTINGS), PYTHONUTF8: '1', PYTHONUNBUFFERED: '1', NO_COLOR: '1', ...env },
        signal: this.#cancelled.signal,
        windowsHide: true,
      })
      onLines(child.stdout, onLine)
      onLines(child.stderr, onLine)
      child.stdin?.on('error', () => {}).end(input)
      child.on('error', error => (onLine(error.message), resolve(false)))
      child.on('close', code => resolve(code === 0))
    })
  }

  /**
   * A Python that is here comes first, since uv's download of one is blocked on some networks.
   * @param {string[] | null} uv
   */
  async #prepare(uv) {
    const python = await this.#firstThatRuns(pythonCommands(), '-c', IS_SUITABLE)
    if (python) return this.#perform('preparing', [...python, '-m', 'venv', '--clear', this.home])
    if (uv) return this.#perform('preparing', [...uv, 'venv', '--clear', '--python', '>=3.11', this.home])
    throw new NoInstaller()
  }

  /** uv reads none of pip's settings, so pip must do the downloading if the mirror is set there. @param {string[]} pip */
  async #hasOnlyPipMirror(pip) {
    if (UV_MIRRORS.some(name => process.env[name])) return false
    const settings = []
    await this.run([...pip, 'config', 'list'], { onLine: line => settings.push(line) })
    return settings.some(line => PIP_MIRROR.test(line))
  }

  /** @param {string[][]} commands @param {...string} args */
  async #firstThatRuns(commands, ...args) {
    for (const command of commands) if (await this.run([...command, ...args])) return command
    return null
  }

  /** @param {Installer['step']} step @param {string[]} command */
  async #perform(step, command) {
    this.step = step
    const onLine = line => line.trim() && (this.lines = [...this.lines, line.trimEnd()].slice(-LINES_KEPT))
    if (!(await this.run(command, { onLine }))) throw new Error(this.lines.join('\n') || command.join(' '))
  }
}
